// The public names.

export type { BlockCodec, ByteStream, Codec, SplitChunk, Splitting, StoredFile } from '../codecs/codec.js'
export { type CheckCodecOptions, type CodecSample, checkCodec } from '../codecs/conformance.js'
export { InputError, RiffleError, UsageError } from './base/errors.js'
export type { Message, NamedOption } from './base/message.js'
export type { Counters } from './base/metrics.js'
export type { DuplexOf, ReadableOf } from './base/typed-streams.js'
export { type Descending, desc, type Key } from './bytes/keys.js'
export type { SequenceCompression } from './bytes/sequence-file.js'
export type { WritableClass } from './bytes/writables.js'
export { approxDistinct } from './combiners/approx-distinct.js'
export { mean } from './combiners/mean.js'
export { quantiles } from './combiners/quantiles.js'
export { topK } from './combiners/top-k.js'
export * from './formats/built-in.js'
export {
  type BadRecord,
  type Batch,
  DamageError,
  type InputFormat,
  oversizedRecord,
  type Place,
  type SplitSource,
} from './input/format.js'
export { parseLines } from './input/read-lines.js'
export type { FileAccount } from './input/split.js'
export type { Rejection } from './input/split-reader.js'
export { chain, type DefinedChain, type DefinedJob, defineJob } from './job/define.js'
export { Job, JobKilledError } from './job/job.js'
export type { JobOptions } from './job/options.js'
export { type MapReduceOptions, type MapReduceStream, mapReduce } from './operators/map-reduce.js'
export { mergeSorted } from './operators/merge-sorted.js'
export {
  type FileRange,
  type ReadInput,
  type ReadOptions,
  type RecordStream,
  read,
} from './operators/read.js'
export { type SortByOptions, sortBy } from './operators/sort-by.js'
export { type WriteOptions, write } from './operators/write.js'
export type { OutputBuffer, OutputFormat, PairWriter } from './output/format.js'
export { type ToCsvOptions, toCsv } from './output/formats/csv.js'
export { type ToNdjsonOptions, toNdjson } from './output/formats/ndjson.js'
export { type ToParquetOptions, toParquet } from './output/formats/parquet/parquet.js'
export type { ParquetSchema, ParquetType } from './output/formats/parquet/schema.js'
export { toRecords } from './output/formats/records.js'
export { type ToSequenceFileOptions, toSequenceFile } from './output/formats/sequence-file.js'
export { toLines, toTsv } from './output/formats/text.js'
export { type PartitionValue, partitioned } from './output/partitioned.js'
export { queryKit } from './query/runtime/kit.js'
export type { JobSource } from './runners/bundle.js'
export { type Aggregator, max, min, type Selecting, sum } from './shuffle/combiner.js'
export { hashPartition } from './shuffle/hash-partition.js'
export type { Emit, JobDefinition, Task } from './task/definition.js'
export { JobError } from './task/job-error.js'
export type { JobState, JobStatus, Progress } from './task/status.js'
