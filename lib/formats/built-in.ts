// The built-in input formats. lib/index.ts makes these names public, and registry.ts finds their
// descriptors. Keep to named re-exports: they are what lets a job's bundle load only the formats that it uses.

export {
  type AccessLogOptions,
  type AccessRecord,
  accessLog,
  type CustomAccessRecord,
} from './access-log/access-log.js'
export type { AccessValue } from './access-log/variables.js'
export { type AlbRecord, alb } from './alb/alb.js'
export { type AppLogOptions, type AppRecord, appLog } from './app-log/app-log.js'
export { type ContainerLogOptions, type ContainerRecord, containerLog } from './container/container-log.js'
export { csv, tsv } from './csv/csv.js'
export type { ColumnType, CsvOptions, CsvRecord } from './csv/options.js'
export { fixedLength } from './fixed-length.js'
export { json } from './json/json.js'
export type { JsonOptions } from './json/options.js'
export { type KeyValuesOptions, keyValues, type LinesOptions, lines } from './lines.js'
export { type LogfmtRecord, logfmt } from './logfmt.js'
export { type MultilineOptions, multiline } from './multiline.js'
export { ndjson } from './ndjson.js'
export { type ParquetOptions, parquet } from './parquet/parquet.js'
export { records } from './records.js'
export { type SequenceFileOptions, sequenceFile } from './sequence-file/sequence-file.js'
export { type SyslogOptions, type SyslogRecord, syslog } from './syslog/syslog.js'
export { type W3cOptions, type W3cRecord, w3c } from './w3c/w3c.js'
