import { jsonCodec } from './codecs/json.js';
import { artifactInput } from './inputs/artifact.js';
import { fileInput } from './inputs/file.js';
import { generateInput } from './inputs/generate.js';
import { memoryInput } from './inputs/memory.js';
import { stdinInput } from './inputs/stdin.js';
import { artifactOutput } from './outputs/artifact.js';
import { dropOutput } from './outputs/drop.js';
import { fileOutput } from './outputs/file.js';
import { stdoutOutput } from './outputs/stdout.js';
import { PROCESSORS } from './processors/index.js';

export const COMPONENTS = {
  input: [artifactInput, fileInput, generateInput, memoryInput, stdinInput],
  processor: PROCESSORS,
  output: [artifactOutput, dropOutput, fileOutput, stdoutOutput],
  codec: [jsonCodec],
};

/** Components of ArkFlow's that Arkline lacks, so that they are not mistaken for slips. */
export const ABSENT_COMPONENTS = {
  input: 'amqp09 http kafka modbus mqtt multiple_inputs nats pulsar redis sql websocket',
  processor:
    'arrow_to_protobuf batch embedding llm lookup milvus_search pgvector_search ' +
    'protobuf_to_arrow python vector_search vrl wasm',
  output:
    'amqp09 http iceberg influxdb kafka milvus mongodb mqtt nats pgvector pulsar qdrant redis sql',
  codec: 'debezium_json protobuf schema_registry',
};
