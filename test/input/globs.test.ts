// Globs against bash itself.

import { execFileSync, spawnSync } from 'node:child_process'
import { relative } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { expandBraces } from '../../dist/lib/input/braces.js'
import { listInputs } from '../../dist/lib/input/listing.js'
import { upTo } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'

const hasBash = spawnSync('bash', ['-O', 'globstar', '-c', '']).status === 0

const FILES = [
  ...upTo(14).map((n) => `logs/access.log.${n}`),
  ...['08', '09', '10'].map((day) => `days/${day}/a.log`),
  ...[
    'a',
    'b',
    'c',
    'B',
    'ab',
    'a.b',
    'a-b',
    '-',
    ']',
    '[',
    '!',
    '^',
    '*',
    '{a}',
    'a,b',
    '.a',
    '_a',
    '\\',
  ].map((name) => `names/${name}`),
  ...['a+b', 'aab', 'a|b', '(a)', 'a (1)', '$a', '"a"', 'a\nb', 'é', '😀'].map((name) => `odd/${name}.log`),
  ...['old (2023)/a.log', '[x]/a.log', 'days/.old/a.log', 'days/08/deep/er/b.log', 'days/top.log'],
]

/** The files that bash finds for each glob, with each folder's files in its place. */
function bashMatches(folder, globs) {
  const script = globs.map(
    (glob) => `show ${glob.replace(/\\.|([ ()|$"])/g, (all, char) => (char ? `\\${char}` : all))}`,
  )
  const show = `show() { for f; do if [ -d "$f" ]; then show "\${f%/}"/*; elif [ -e "$f" ]; then printf '%s\\0' "$f"; fi; done; }`
  const input = `${show}\n${script.join("; printf '\\1'\n")}`
  const env = { PATH: process.env.PATH, LC_ALL: 'C.UTF-8' }
  const output = execFileSync('bash', ['-O', 'globstar'], { cwd: folder, input, env }).toString()
  return output.split('\x01').map((names) => [...new Set(names.split('\0').slice(0, -1))])
}

async function expectAsBash(globs) {
  const { folder } = sandbox(Object.fromEntries(FILES.map((name) => [name, ''])))
  const expected = bashMatches(folder, globs)
  for (const [index, glob] of globs.entries()) {
    const { files } = await listInputs([`${folder}/${glob}`]).catch((error) => {
      expect(error.message).toMatch(/matches no file|does not exist/)
      return { files: [] }
    })
    const names = expected[index].map((name) => relative(folder, `${folder}/${name}`))
    expect([glob, files.map(({ name }) => relative(folder, name))]).toEqual([glob, [...new Set(names)]])
  }
  return expected
}

test.skipIf(!hasBash)('a glob lists what bash does, in its order', async () => {
  const endings = '{10..12} {8..11} {3..1} {1..20..4} [!1] [^1] 1[0-2] ? {1,1?} [[:digit:]][![:alpha:]]'
  const others = `days/{08..10}/a.log days/*/ days/** days/**/*.log **/b.log days/**/deep/** days/*/../top.log
    days/.*/a.log {days/08,odd}/a* names/{a..c} names/{c,{b,a}} names/{a}* names/a{,b} names/a\\,? names/[]a]
    names/[!]a] names/[a-] names/[[] names/\\* names/[\\]] names/.* names/a**b names/[[:upper:]] odd/a+b.* odd/a|b.*
    odd/(a).* odd/*(1).log odd/$a.* odd/"a".* odd/?.log odd/a?b.log \\[x\\]/*.log`
  const globs = [...endings.split(' ').map((end) => `logs/access.log.${end}`), ...others.split(/\s+/)]
  const found = await expectAsBash([...globs, 'old (2023)/*.log'])
  expect(found.filter((files) => files.length === 0)).toEqual([])
})

const madeOf = (pieces) =>
  fc
    .sample(fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 7 }), { seed: 1, numRuns: 1000 })
    .map((chosen) => chosen.join(''))

test.skipIf(!hasBash)('so does any mixture of wildcards', async () => {
  await expectAsBash(madeOf([...'ab*?[[]]!^-', '\\]', '\\*', '[a-c]', '[!a]']).map((glob) => `names/${glob}`))
})

test.skipIf(!hasBash)('braces expand as in bash', () => {
  const pieces = [
    'a',
    ',',
    '{a,b}',
    '{x,{1..3}}',
    '{-02..2..2}',
    '{e..a..2}',
    '{,y}',
    '{z}',
    '{1..b}',
    '\\{',
    '{{p,q}}',
  ]
  const words = madeOf(pieces)
    .map((word) => `_${word}`)
    .slice(0, 200)
  const input = words.map((word) => `echo ${word}`).join('\n')
  const expected = execFileSync('bash', { input, maxBuffer: 1 << 26 })
    .toString()
    .trimEnd()
    .split('\n')
  expect(words.map((word) => expandBraces(word).join(' ').replaceAll('\\', ''))).toEqual(expected)
})

test('braces that stand for too many names are refused', () => {
  for (const word of ['{1..99999999999}', '{1..2000}{1..2000}'])
    expect(() => expandBraces(word)).toThrow('Use *')
})
