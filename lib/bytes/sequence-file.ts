// Hadoop's SequenceFile, version 6. Integers are big-endian.
//
//   header = "SEQ" 06 keyClass:Text valueClass:Text compressed:u8 blocks:u8 codecClass:Text?
//            n:i32 (name:Text value:Text){n} marker:16
//   sync   = ff ff ff ff marker
//   record = keyAndValueBytes:i32 keyBytes:i32 key value          (a sync may stand between two)
//   block  = sync count:vint part{4}                              (key lengths, keys, value lengths, values)
//   part   = storedBytes:vint compressed

export const SEQUENCE_MAGIC = Buffer.from('SEQ\x06', 'latin1')
export const SYNC_MARKER_BYTES = 16
export const SYNC_ESCAPE = Buffer.alloc(4, 0xff)

/** What is compressed: nothing, each value, or the keys and values of many records together. */
export type SequenceCompression = 'none' | 'record' | 'block'
