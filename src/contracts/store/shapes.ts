// The schemas by name, for documents that describe the API.
export * from './access.js';
export * from './annotations.js';
export * from './artifacts.js';
export * from './assets.js';
export * from './auth.js';
export * from './changes.js';
export * from './discovery.js';
export * from './downloads.js';
export * from './errors.js';
export * from './health.js';
export * from './packages.js';
export * from './promotions.js';
export * from './repositories.js';
export * from './service-accounts.js';
export * from './uploads.js';
export * from './users.js';
