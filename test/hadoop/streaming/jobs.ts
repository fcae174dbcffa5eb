// Streaming jobs that between them use every option. test/cluster/streaming.test.ts runs each under Hadoop too.

import { readdirSync, readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'

const read = (path) => readFileSync(new URL(path, import.meta.url))
const WORDS = 'the of and a to in is Zebra naïve 東京 😀 x-ray 10 9 007 it was'.split(' ')

/** The same numbers in every run. */
function numbers(seed) {
  let state = seed
  return (below) => {
    state = (state * 48271) % 2147483647
    return state % below
  }
}

function lines(count, line) {
  const pick = numbers(count)
  return Array.from({ length: count }, (_, index) => `${line(pick, index)}\n`).join('')
}

const sentence = (pick) => Array.from({ length: pick(9) }, () => WORDS[pick(WORDS.length)]).join(' ')
const AMOUNTS = ['-12.5', '-3', '-0.25', '0', '0.50', '007', '9', '10', '10.01', '12345678901234567890123']

/** The files of the folder in which the jobs run. */
export const FILES = {
  ...Object.fromEntries(
    readdirSync(new URL('scripts', import.meta.url)).map((name) => [name, read(`scripts/${name}`)]),
  ),
  'books/a.txt': lines(900, sentence),
  'books/b.txt.gz': gzipSync(lines(400, sentence)),
  'books/c.txt': lines(200, sentence),
  'books/empty.txt': '',
  'books/_hidden': 'never read\n',
  'long.txt': lines(30_000, sentence),
  'awkward.txt': Buffer.from(
    '\xef\xbb\xbfmark\r\nlone\rcr\n\n\tvalue\nkey\t\na\tb\tc\n\xff\xfe\x00\x01\tz\nunended',
    'latin1',
  ),
  'sales.tsv': lines(600, (pick) => `${WORDS[pick(12)]}\t${pick(2000) - 1000}\t${WORDS[pick(9)]}`),
  'amounts.tsv': lines(200, (pick, index) => `${WORDS[pick(12)]}\t${AMOUNTS[pick(10)]}\t${index}`),
  'addresses.txt': lines(300, (pick, index) => [10 + pick(3), pick(12), pick(250), index].join('.')),
  'wide.txt': lines(80, (pick, index) => `${WORDS[pick(12)]}::${WORDS[pick(12)]}::${index}::rest`),
  'records.txt': 'one\ttwo;;three;;;;four;five;;',
  'stop.txt': 'the\nof\n',
  'lists/more.txt': 'and\n',
  'long.seq': read('../../fixtures/sequencefile/text-long.block.seq'),
  'bytes.seq': read('../../fixtures/sequencefile/bytes-bytes.record.seq'),
  'blocks.txt.bz2': read('../../fixtures/codecs/plain.txt.bz2'),
}

/** Words parted by spaces, except inside square brackets. */
export const words = (text) =>
  Array.from(text.matchAll(/\[(.*?)\](?=\s|$)|\S+/g), ([word, inner]) => inner ?? word)

const LIB = 'org.apache.hadoop.mapred.lib'
const COMPARATOR = `-D mapreduce.job.output.key.comparator.class=${LIB}.KeyFieldBasedComparator`
const PARTITIONER = `-partitioner ${LIB}.KeyFieldBasedPartitioner`
const COMPRESS = 'mapreduce.output.fileoutputformat.compress'
const SEQUENCE_OUTPUT = '-outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat'
const AWK_COUNT = '-input books -mapper [awk -f words.awk] -reducer [awk -f sum.awk]'
const compressedWith = (codec) =>
  `-D ${COMPRESS}=true -D ${COMPRESS}.codec=org.apache.hadoop.io.compress.${codec}`

/** Each job's arguments, less `-output`. Where a key's values could come in any order, the job does not show it. */
export const JOBS = {
  'a word count in Python, with counters':
    '-input books -mapper [python3 words.py] -reducer [python3 sum.py] -numReduceTasks 3',
  'a word count in awk, with a combiner': `-D mapreduce.job.reduces=2 ${AWK_COUNT} -combiner [awk -f sum.awk]`,
  'pairs that repeat very often':
    '-input long.txt -mapper [awk -f words.awk] -reducer [uniq -c] -numReduceTasks 2',
  'a pipeline in the shell, sorted only': `-input books/a.txt,books/c.txt -mapper [sh -c "tr ' ' '\\n' | cut -c1-4"]`,
  'line ends, a byte order mark and bytes that are not UTF-8':
    '-input awkward.txt -mapper cat -reducer sort -cmdenv LC_ALL=C -numReduceTasks 2',
  'carriage returns from a mapper': `-input stop.txt -mapper [awk '{ printf "%s\\r1\\r\\n2\\t\\t", $0 }'] -reducer NONE`,
  'map-only, in many splits': '-D fs.local.block.size=5000 -input books -mapper [wc -lc] -numReduceTasks 0',
  'a file that is matched twice': '-input books/*.txt -input books/c.txt -mapper [wc -l] -reducer NONE',
  'offsets as keys':
    '-D stream.map.input.ignoreKey=false -D stream.map.input.field.separator=: -input awkward.txt -mapper cat -reducer NONE',
  'the environment, and files left for the output':
    '-D my.own-setting=7 -D mapred.job.name=probe -D fs.local.block.size=9000 -input books/a.txt -mapper [sh environment.sh] -reducer NONE -cmdenv GREETING=a=b',
  'side files and archives': `-files stop.txt#stop -archives lists.tgz#unpacked -input books -file sum.awk -mapper [sh -c "tr ' ' '\\n' | grep -vxF -f stop -f unpacked/more.txt | sed 's/$/\\t1/'"] -reducer [awk -f sum.awk]`,
  'key fields and a partitioner, under old names': `-D stream.map.output.field.separator=. -D stream.num.map.output.key.fields=4 -D map.output.key.field.separator=. -D mapred.text.key.partitioner.options=-k1,2 -D mapred.reduce.tasks=5 -input addresses.txt -mapper cat -reducer ${LIB}.IdentityReducer ${PARTITIONER}`,
  'a secondary sort by numbers': `${COMPARATOR} -D stream.num.map.output.key.fields=3 -D [mapreduce.partition.keycomparator.options=-k1,1r -k2,2nr -k3n] -D mapreduce.partition.keypartitioner.options=-k1,1 -input amounts.tsv -mapper cat -reducer cat -numReduceTasks 3 ${PARTITIONER}`,
  'characters of fields, and options for all fields': `${COMPARATOR} -D stream.map.output.field.separator=; -D mapreduce.map.output.key.field.separator=. -D [mapreduce.partition.keycomparator.options=-nr -k 1.2,1.2 -k3.1,3.2r -k4] -D mapreduce.partition.keypartitioner.options=-k2.1,3.1 -input addresses.txt -mapper cat -numReduceTasks 3 ${PARTITIONER}`,
  'a combiner whose keys have fewer fields':
    '-D stream.num.map.output.key.fields=2 -input sales.tsv -mapper cat -combiner cat -reducer sort -cmdenv LC_ALL=C -numReduceTasks 3',
  'a field partitioner with no fields': `${AWK_COUNT} -numReduceTasks 4 ${PARTITIONER}`,
  'separators of two bytes': `${COMPARATOR} -D stream.map.output.field.separator=:: -D stream.num.map.output.key.fields=3 -D mapreduce.map.output.key.field.separator=:: -D [mapreduce.partition.keycomparator.options=-k2,2 -k1] -D num.key.fields.for.partition=2 -D stream.reduce.input.field.separator=, -D stream.reduce.output.field.separator=: -D stream.num.reduce.output.key.fields=2 -D mapreduce.output.textoutputformat.separator=| -input wide.txt -mapper cat -reducer cat -numReduceTasks 3 ${PARTITIONER}`,
  'every function of aggregate':
    '-D fs.local.block.size=3000 -input sales.tsv -mapper [awk -f aggregate.awk] -reducer aggregate -numReduceTasks 2',
  'reducers with no input': `-input stop.txt -mapper cat -reducer [sh -c "wc -l; echo reporter:counter:Shell,Reducers,1 >&2"] -numReduceTasks 4`,
  'lazy output': '-input stop.txt -mapper cat -numReduceTasks 6 -lazyOutput',
  'an exit code that is no failure':
    '-D stream.non.zero.exit.is.failure=false -input books -mapper [grep Zebra] -reducer NONE',
  'a mapper that reads one line of a few': '-input books/c.txt -mapper [head -n 1] -reducer NONE',
  'keys and values as input, with no mapper': `-D mapreduce.input.keyvaluelinerecordreader.key.value.separator=. -input addresses.txt -inputformat KeyValueTextInputFormat -mapper ${LIB}.IdentityMapper -reducer [sh -c "cut -f1 | uniq -c"] -numReduceTasks 2`,
  'offsets through the shuffle': '-input books/c.txt -numReduceTasks 3',
  'a few lines for each mapper': `-D mapreduce.input.lineinputformat.linespermap=3 -input awkward.txt -inputformat ${LIB}.NLineInputFormat -mapper cat -reducer NONE`,
  'a record delimiter': '-D textinputformat.record.delimiter=;; -input records.txt -mapper cat -reducer NONE',
  'bzip2 input': '-input blocks.txt.bz2 -mapper cksum -reducer NONE',
  'a SequenceFile as text':
    '-input long.seq -inputformat SequenceFileAsTextInputFormat -mapper cat -reducer NONE',
  'a SequenceFile of bytes':
    '-input bytes.seq -inputformat SequenceFileInputFormat -mapper [od -An -tx1] -reducer NONE',
  'a SequenceFile as typedbytes':
    '-D stream.map.input=typedbytes -input long.seq -inputformat SequenceFileInputFormat -mapper [od -An -tx1] -reducer NONE',
  'gzip output': `${compressedWith('GzipCodec')} ${AWK_COUNT} -numReduceTasks 2`,
  'deflate output': `-D mapred.output.compress=true ${AWK_COUNT}`,
  'bzip2 output': `${compressedWith('BZip2Codec')} ${AWK_COUNT}`,
  'lz4 output': `${compressedWith('Lz4Codec')} ${AWK_COUNT}`,
  'snappy output': `${compressedWith('SnappyCodec')} ${AWK_COUNT}`,
  'SequenceFile output, in blocks': `-D ${COMPRESS}=true -D ${COMPRESS}.type=BLOCK ${AWK_COUNT} ${SEQUENCE_OUTPUT}`,
  'no output': `${AWK_COUNT} -outputformat ${LIB}.NullOutputFormat`,
  keyonlytext:
    '-D stream.map.output=keyonlytext -D stream.reduce.output=keyonlytext -input awkward.txt -mapper cat -reducer cat',
  rawbytes:
    '-io rawbytes -input books -mapper [python3 raw.py map] -combiner [python3 raw.py reduce] -reducer [python3 raw.py reduce] -numReduceTasks 3',
  'rawbytes with BinaryPartitioner': `-D mapreduce.partition.binarypartitioner.right.offset=-2 -D stream.map.output=rawbytes -input stop.txt -mapper [printf '\\0\\0\\0\\3abc\\0\\0\\0\\0\\0\\0\\0\\3abd\\0\\0\\0\\1x\\0\\0\\0\\2zz\\0\\0\\0\\1y'] -numReduceTasks 3 -partitioner ${LIB}.BinaryPartitioner`,
  'typedbytes, printed':
    '-io typedbytes -input books -mapper [python3 typed.py map] -reducer [python3 typed.py reduce] -numReduceTasks 2',
  'typedbytes in a SequenceFile': `-io typedbytes -input books -mapper [python3 typed.py map] -reducer [python3 typed.py reduce] ${SEQUENCE_OUTPUT}`,
}
