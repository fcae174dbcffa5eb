// A query as it could be typed again, for its report.

const PLAIN_WORD = /^[\w@%+=:,./-]+$/

const shellWord = (text: string) => (PLAIN_WORD.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`)

/** Takes each flag that was given, and its value: a list if it was repeated, and a boolean if it takes none. */
export function commandLineOf(flags: readonly (readonly [flag: string, value: unknown])[]): string {
  const words = flags.flatMap(([flag, value]) =>
    typeof value === 'boolean' ? flag : [value].flat().flatMap((one) => [flag, shellWord(String(one))]),
  )
  return ['query', ...words].join(' ')
}
