// Numbers on which the kernel and the engine must agree. Both compilers read this file, so it holds only these.

// Keys: lib/bytes/keys.ts has the whole encoding.
export const KEY_END = 0x00
export const KEY_ESCAPE = 0x01
export const NULL_KEY = 0x10
export const NUMBER_KEY = 0x20
/** Ends the key of a number that its float holds exactly. */
export const EXACT_NUMBER = 2
export const SPELLED_NUMBER = 4
export const SPELLED_TIME = 5
export const STRING_KEY = 0x30
export const BYTES_KEY = 0x40
export const ARRAY_KEY = 0x48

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
/** Each sort key names one of those three, in these bits of its last byte. */
export const FOLD_BY_KEY = 4
export const FOLD_BITS = 3

// The fields of lines: kernel/fields/cell.ts has a cell's layout.
export const CELL_BYTES = 16
export const MAX_CELL_LENGTH = 0xffff

// What a cell holds.
/** The line lacks the field, or was declined. */
export const NO_CELL = 0
export const TEXT_CELL = 1
export const NUMBER_CELL = 2
export const TIME_CELL = 3
export const TRUE_CELL = 4
export const FALSE_CELL = 5
export const NULL_CELL = 6
export const OBJECT_CELL = 7
export const ARRAY_CELL = 8

// What the bytes of a cell spell.
/** Only JavaScript can tell. */
export const UNKNOWN_FORM = 0
/** Text that is no number and no time, and that a key holds unescaped. */
export const PLAIN_FORM = 1
/** A time that starts with its year, and has an offset or else has none. */
export const ISO_FORM = 2
export const LOCAL_ISO_FORM = 3
/** A time as the common log format has it. */
export const CLF_FORM = 4
/** A decimal as JavaScript would print it, or else in another way. The low bits count the digits after the point. */
export const SHORTEST_FORM = 0x20
export const PADDED_FORM = SHORTEST_FORM << 1
export const SCALE_BITS = 0x0f
/** A float that is no decimal of so few digits. Only a format that stores floats gives this form. */
export const FLOAT_FORM = SHORTEST_FORM | 0x10
/** A float holds this many digits exactly. */
export const MAX_DIGITS = 15

// The syntax of a line. Each one's file in kernel/fields/ has the layout of its program.
export const PLAIN_SYNTAX = 0
export const JSON_SYNTAX = 1
export const LOGFMT_SYNTAX = 2
export const TABLE_SYNTAX = 3
export const TEMPLATE_SYNTAX = 4
export const APP_LOG_SYNTAX = 6
/** As JSON, but a line is declined if a wanted value is an array. */
export const JSON_WITHOUT_ARRAYS_SYNTAX = 5
export const CONTAINER_SYNTAX = 7

// The values in a template, such as an access log's.
export const TEXT_ITEM = 0
export const WORD_ITEM = 1
export const QUERY_ITEM = 2
export const TARGET_ITEM = 3
export const REQUEST_ITEM = 4
export const COUNT_ITEM = 5
export const DECIMAL_ITEM = 6
export const TIME_ITEM = 7
export const SECONDS_ITEM = 8
export const MILLISECONDS_ITEM = 9
export const MICROSECONDS_ITEM = 10
// Those of kernel/fields/strict-items.ts.
export const HOST_ITEM = 11
export const STATUS_ITEM = 12
export const PROTOCOL_ITEM = 13
export const TLS_ITEM = 14
export const LABEL_ITEM = 15
export const SOCKET_ITEM = 16
export const MEASURE_ITEM = 17
export const URL_REQUEST_ITEM = 18
export const INSTANT_ITEM = 19
export const DASHED_TARGET_ITEM = 20
// Those of kernel/fields/w3c-items.ts.
export const DATE_AND_TIME_ITEM = 21
export const ESCAPED_ITEM = 22
export const SECONDS_TAKEN_ITEM = 23
export const MILLISECONDS_TAKEN_ITEM = 24
export const AGENT_ITEM = 25
/** How many fields one value can fill. */
export const MAX_ITEM_PARTS = 7

// What may follow such a value.
export const ENDS_AT_NEXT = 0
export const ENDS_AT_STOP = 1
export const ENDS_AT_CLOSER = 2
export const ENDS_AT_LINE_END = 3

// What a backslash means in a template's values.
export const NO_ESCAPES = 0
export const BYTE_ESCAPES = 1
export const JSON_ESCAPES = 2

// Where in a table's row some bytes end.
export const AT_FIELD_START = 0
export const IN_FIELD = 1
export const IN_QUOTES = 2
export const AFTER_QUOTE = 3

// How a cell's text is compared with another, and what comes of it.
export const EQUALS_TEST = 0
export const INCLUDES_TEST = 1
export const STARTS_WITH_TEST = 2
export const ENDS_WITH_TEST = 3
export const NOT_TESTED = 2

// What the amount of a group's entry is: lib/query/runtime/groups/entry.ts has its layout.
/** How many values there are, and how many of them are times. */
export const COUNT_SLOT = 0
export const TIMES_SLOT = 1
/** The least or greatest number, and time. */
export const NUMBER_SLOT = 2
export const TIME_SLOT = 3
/** A sum of floats. */
export const FLOAT_SLOT = 4
/** The state of a sketch, or of `first` or `last`, in place of a number. */
export const SKETCH_SLOT = 5
/** From here on: a sum of decimals, in units that the slot's scale gives. */
export const DECIMAL_SLOT = 6
export const VALUE_SLOT = 63

// The aggregates whose entries the kernel can write. The first three count their values.
export const COUNT_OPERATION = 0
export const MEAN_OPERATION = 1
export const PERCENTILES_OPERATION = 2
export const SUM_OPERATION = 3
export const MIN_OPERATION = 4
export const MAX_OPERATION = 5
export const DISTINCT_OPERATION = 6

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
export const STATIC_BYTES = 32 << 10
/** Loops take up to 64 bytes at a time, and may read or write this far past the end of a region. */
export const PADDING_BYTES = 64
