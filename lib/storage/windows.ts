// What Windows' file systems forbid, and others allow.

import fs from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { codeOf, messageOf, UsageError } from '../base/errors.js'
import { IS_WINDOWS } from '../base/platform.js'
import { describe } from '../base/text.js'

const DEVICE_NAME = /^(?:con|prn|aux|nul|(?:com|lpt)[1-9¹²³]) *(?:\.|$)/i
/** In all, about two and a half seconds. */
const PAUSES_MS = [10, 20, 40, 80, 160, 320, 640, 1280]

/** Whether this system takes a name, such as `aux.log`, for that of a device. */
export function isDeviceName(name: string): boolean {
  return IS_WINDOWS && DEVICE_NAME.test(name)
}

/** Node can make some such files, which other programs then cannot open. After a colon, a name is a hidden stream. */
export function assertCanBeNamed(name: string): void {
  if (!IS_WINDOWS) return
  const char = [...name].find((one) => one < ' ' || '<>:"|?*'.includes(one))
  const refusal = (reason: string) =>
    new UsageError(`Windows does not allow the name ${describe(name)}, which ${reason}. Choose another.`)
  if (char) throw refusal(`holds ${describe(char)}`)
  if (/[. ]$/.test(name)) throw refusal('ends in a dot or a space')
  if (isDeviceName(name)) throw refusal("is a device's")
}

/** Whether a file may have failed to move because a program has it open, as a virus scanner does with each new one. */
export function mayBeInUse(error: unknown): boolean {
  return IS_WINDOWS && ['EPERM', 'EACCES', 'EBUSY'].includes(codeOf(error) ?? '')
}

/** Renames, and waits a little for other programs to close what is moved or replaced. */
export async function renameWhenClosed(from: string, to: string): Promise<void> {
  for (let tries = 0; ; tries++) {
    try {
      return await fs.promises.rename(from, to)
    } catch (cause) {
      if (!mayBeInUse(cause)) throw cause
      const failure = (code: string | undefined, note: string) =>
        Object.assign(new Error(`${messageOf(cause)}. ${note}`, { cause }), { code })
      // Windows has the same code for a folder that is in the way.
      if (fs.statSync(to, { throwIfNoEntry: false })?.isDirectory())
        throw failure('ENOTEMPTY', 'A folder of that name exists')
      if (tries === PAUSES_MS.length)
        throw failure(codeOf(cause), 'If another program has the output open, close it and try again')
      await delay(PAUSES_MS[tries])
    }
  }
}
