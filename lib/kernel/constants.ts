// Numbers on which the kernel and the engine must agree. Both compilers read this file, so it holds only these.

// Keys: lib/bytes/keys.ts has the whole encoding.
export const KEY_END = 0x00
export const KEY_ESCAPE = 0x01
export const NUMBER_KEY = 0x20
/** Ends the key of a number that its float holds exactly. */
export const EXACT_NUMBER = 2
export const STRING_KEY = 0x30
export const BYTES_KEY = 0x40

// Values: lib/bytes/values.ts has the whole encoding.
export const INT_VALUE = 4
export const FLOAT_VALUE = 5
export const STRING_VALUE = 6
export const SMALL_VALUE = 0x80
/** Only in a key table's records: its number is the index of a state that lives on the JavaScript heap. */
export const BOXED_VALUE = 0x7f
export const FLOAT_VALUE_BYTES = 9

// Records: kernel/record.ts has their layout.
export const SHORT_HEADER_BYTES = 4
export const LONG_HEADER_BYTES = 12
export const LONG_HEADER = -1
/** A key or value of this length or more takes the long header. */
export const LONG_LENGTH = 0xffff

// A queue of texts: kernel/texts.ts has its layout.
export const MAX_TEXTS = 512
export const TEXT_LENGTHS_AT = 8 * MAX_TEXTS
export const TEXT_UNITS_AT = 9 * MAX_TEXTS

// How the number of a queued text is written.
export const VALUE_AS_USUAL = 0
/** For a key table, which writes each total over its key's first value. */
export const VALUE_AS_FLOAT = 1
/** For values that are sorted by themselves. */
export const VALUE_IN_KEY_TOO = 2

// A cache of repeated pairs: kernel/repeats.ts has its layout.
export const REPEAT_SLOT_BYTES = 32
export const REPEAT_HEAD_BYTES = 3
export const MAX_REPEATS = 255

// How two numbers are folded into one.
export const NO_FOLD = 0
export const SUM_FOLD = 1
export const MIN_FOLD = 2
export const MAX_FOLD = 3

// What a printed line does about a tab, a line break or a backslash.
/** Text, escaped with a backslash. */
export const PRINT_ESCAPED = 0
/** Text as it is. A line break cannot be printed. */
export const PRINT_VERBATIM = 1
/** Bytes as they are. */
export const PRINT_RAW = 2

// Why a merge stopped. Any other result is the number of an input that is empty.
export const MERGE_IS_FULL = -1
export const MERGE_HAS_ENDED = -2

// Sizes of what the kernel keeps in memory that its caller provides.
export const INDEX_ENTRY_BYTES = 16
export const TABLE_SLOT_BYTES = 32
export const MERGE_INPUT_BYTES = 16
/** The kernel's own static data lies below this. */
export const STATIC_BYTES = 16 << 10
/** Loops take up to 64 bytes at a time, and may read or write this far past the end of a region. */
export const PADDING_BYTES = 64
