import { arrowToJsonProcessor } from './arrow-to-json.js';
import { jsonToArrowProcessor } from './json-to-arrow.js';
import { sqlProcessor } from './sql.js';

/** Listed apart from the other components, so that a worker thread loads only these. */
export const PROCESSORS = [arrowToJsonProcessor, jsonToArrowProcessor, sqlProcessor];
