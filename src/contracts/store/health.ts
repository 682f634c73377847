import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Enum, Nullable, PlainText } from '../operation.js';
import { declareOperations } from './declare.js';
import { GatewayRole } from './discovery.js';
import { ByteCount } from './values.js';

export const TransferStatus = Type.Object({
  admission: Type.Object({
    active: Type.Integer(),
    waiting: Type.Integer(),
    capacity: Type.Integer(),
    perPrincipalCapacity: Type.Integer(),
    waitingCapacity: Type.Integer(),
    perPrincipalWaitingCapacity: Type.Integer(),
    timeoutMs: Type.Integer(),
    rejected: Type.Integer(),
    timedOut: Type.Integer(),
    cancelled: Type.Integer(),
  }),
  bandwidth: Type.Object({
    bytesPerSecond: Type.Integer(),
    perPrincipalBytesPerSecond: Type.Integer(),
    burstBytes: Type.Integer(),
    perPrincipalBurstBytes: Type.Integer(),
    waiting: Type.Integer(),
    grantedBytes: ByteCount,
  }),
});
export type TransferStatus = Static<typeof TransferStatus>;

export const Readiness = Type.Object({
  status: Enum(['ready']),
  writable: Type.Boolean(),
  role: GatewayRole,
  sharedDownloads: Nullable(
    Type.Object({
      slot: Type.Integer(),
      slots: Type.Integer(),
      active: Type.Boolean(),
      leaseSeconds: Type.Integer(),
    }),
  ),
  transfers: Type.Object({ uploads: TransferStatus, downloads: TransferStatus }),
});
export type Readiness = Static<typeof Readiness>;

export const healthOperations = declareOperations('operations', {
  getLiveness: {
    summary: 'Check that the process runs.',
    method: 'GET',
    path: '/health/live',
    access: { kind: 'public' },
    retry: 'read',
    responses: { 200: Type.Object({ status: Enum(['ok']) }) },
  },
  getReadinessStatus: {
    summary: 'Check that the server takes requests.',
    method: 'GET',
    path: '/health/status',
    access: { kind: 'public' },
    retry: 'read',
    responses: {
      200: Type.Object({ status: Enum(['ready']) }),
      503: Type.Object({ status: Enum(['unavailable', 'draining']) }),
    },
  },
  getReadiness: {
    summary: 'Read whether the server takes writes, and how busy it is.',
    method: 'GET',
    path: '/health/ready',
    access: { kind: 'any' },
    retry: 'read',
    responses: { 200: Readiness },
  },
  getMetrics: {
    summary: 'Read metrics in the Prometheus text format.',
    method: 'GET',
    path: '/health/metrics',
    access: { kind: 'any' },
    retry: 'read',
    responses: { 200: PlainText },
  },
});
