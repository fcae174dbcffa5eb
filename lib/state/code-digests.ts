// The code that makes map output: the engine's build, and the job's bundle.

import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { join, resolve } from 'node:path'
import { ENGINE_FOLDER } from '../base/engine-files.js'
import { maybeYield } from '../base/pacing.js'

const BUILT_FILE = /\.(?:js|wasm)$/
/** It names the temporary folder, and no code depends on it. */
const SOURCE_MAP = /\n\/\/# sourceMappingURL=data:[^\n]*\n?$/
/** esbuild names each module by its path from the working folder: in a comment, and in the label of a wrapper. */
const MODULE_NAME = /(?<=^\/\/ ).+$|(?<=^ {2}(?:async )?").+(?="\(.*\) \{$)/gm

/** Of the built files' content, since two builds of one version may differ. It ignores where they are installed. */
export async function engineDigest(): Promise<string> {
  const hash = createHash('sha256')
  const names = await fs.promises.readdir(ENGINE_FOLDER, { recursive: true })
  for (const name of names.filter((one) => BUILT_FILE.test(one)).sort()) {
    const content = fs.readFileSync(join(ENGINE_FOLDER, name))
    hash.update(JSON.stringify([name, content.length])).update(content)
    await maybeYield()
  }
  return hash.digest('hex')
}

/** The same from any working folder. */
export async function bundleDigest(bundle: string): Promise<string> {
  const code = (await fs.promises.readFile(bundle, 'utf8'))
    .replace(SOURCE_MAP, '')
    .replace(MODULE_NAME, (name) =>
      fs.existsSync(name) && fs.statSync(name).isFile() ? resolve(name) : name,
    )
    // Where a job that has no file would `require` from. If it ever does, that is noted as a read.
    .replaceAll(JSON.stringify(resolve('job')), '"job"')
  return createHash('sha256').update(code).digest('hex')
}
