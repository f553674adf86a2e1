export {
  type Cause,
  type Change,
  isMarker,
  type Marker,
  type Stage,
  type Stream,
  type StreamItem,
} from './model/change.js';
export type { FieldValue } from './model/fields.js';
export type { PatchOperation } from './model/patch.js';
export type { Selection } from './model/selector.js';
export {
  type FieldInput,
  type Fields,
  type FieldsInput,
  type TimedTuple,
  type Tuple,
  toTuple,
} from './model/tuple/tuple.js';
export { followLoad, planLoad } from './sources/load.js';
export { type ConnectOptions, connect, type OpenOptions, open } from './sources/open.js';
export { debounce } from './stages/debounce.js';
export { failed } from './stages/failed.js';
export { filterFields } from './stages/filter-fields.js';
export { mentions } from './stages/mentions.js';
export { where } from './stages/where.js';
export { fromBytes, toBytes } from './support/bytes.js';
export { InputError, ServerError, type ServerFault } from './support/errors.js';
export type { Database, Databases } from './swss/databases.js';
export { type Comparison, compare, type DiffOptions, diff } from './swss/diff/diff.js';
export { PubSub, type PubSubMessage, type Subscription } from './swss/pubsub/pubsub.js';
export type { Listing } from './swss/tables/listing.js';
export type { AbsentRow } from './swss/tables/named-rows.js';
export { ProducerStateTable } from './swss/tables/producer-state-table.js';
export { type SubscriberOptions, SubscriberStateTable } from './swss/tables/subscriber-state-table.js';
export { type RowSummary, summarize } from './swss/tables/summary.js';
export { type DelOptions, type SetOptions, Table, type TableOptions } from './swss/tables/table.js';
export type { TableCount } from './swss/tables/table-counts.js';
export type { WriterOptions } from './swss/tables/table-writer.js';
export { type WaitOptions, type WaitResult, waitFor } from './swss/wait/wait-for.js';
export type { LoadOptions } from './swss/write/load.js';
export type { PlanOptions, RunOptions, WritePlan } from './swss/write/write-plan.js';
export { type WriteCounts, WriteReport, type WriteResult } from './swss/write/write-result.js';
