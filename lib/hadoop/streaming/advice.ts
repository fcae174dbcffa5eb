// Advice on common mistakes in a command or its script, which the command's own stderr rarely explains.

import { existsSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { IS_WINDOWS } from '../../base/platform.js'
import { printable } from '../../base/text.js'
import { localDisk } from '../../storage/local-disk.js'

const SHELL = IS_WINDOWS ? 'cmd /c' : 'sh -c'
const SHELL_WORD = /^(?:\|\|?|&&|;|<|\d?>>?|2>&1)$/
/** As much of a `#!` line as Linux reads. */
const HEAD_BYTES = 256
const NAME_THE_INTERPRETER = 'or put the interpreter in the command, as in `python3 map.py`.'

/** What to do about a command that has failed, if it has one of those faults. */
export async function adviceOn(words: readonly string[], program: string): Promise<string | undefined> {
  const operator = words.find((word) => SHELL_WORD.test(word))
  const onShell = `Commands run without a shell. If the ${operator} is meant for one, put the command in ${SHELL} "…".`
  return (await adviceOnScript(program)) ?? (operator && onShell)
}

async function adviceOnScript(program: string): Promise<string | undefined> {
  if (!isAbsolute(program)) return undefined
  const head = await localDisk.readRange(program, 0, HEAD_BYTES).catch(() => undefined)
  if (!head || head.includes(0)) return undefined
  const [line] = head.toString().split('\n')
  const interpreter = /^#!\s*(\S+)/.exec(line)?.[1]
  if (interpreter === undefined) {
    if (program.endsWith('.sh')) return undefined
    return `Its very first bytes are not #!, so sh ran it. Start it with a #! line, ${NAME_THE_INTERPRETER}`
  }
  if (line.endsWith('\r'))
    return `Its #! line ends as on Windows, with CRLF. Save it with LF, ${NAME_THE_INTERPRETER}`
  if (existsSync(interpreter)) return undefined
  return `Its #! line names ${printable(interpreter)}, which does not exist. Change that, ${NAME_THE_INTERPRETER}`
}
