export interface FieldProblem {
  /** A JSON Pointer into the body, or the name of a parameter. */
  field: string;
  problem: 'required' | 'unknown_field' | 'type' | 'format' | 'length' | 'range' | 'invalid';
}

export type FaultKind =
  | 'route_not_found'
  | 'method_not_allowed'
  | 'malformed_request'
  | 'invalid_parameter'
  | 'invalid_body'
  | 'malformed_json'
  | 'body_too_large'
  | 'unsupported_media_type'
  /** The client went away or stalled. Nobody is left to answer. */
  | 'connection_lost';

/** A request that fails before its handler can judge it. Each dialect has its own words for it. */
export class RequestFault extends Error {
  override readonly name = 'RequestFault';

  constructor(
    readonly kind: FaultKind,
    readonly problems: FieldProblem[] = [],
  ) {
    super(kind);
  }
}
