// Lists a job's inputs, and makes sure that nothing the job writes can harm one, or be taken for one.

import { dirname } from 'node:path'
import { text } from 'node:stream/consumers'
import { UsageError } from '../base/errors.js'
import { type Message, message, option } from '../base/message.js'
import type { Settings } from '../base/settings.js'
import { printable } from '../base/text.js'
import { isHidden, isHiddenFromHadoop } from '../input/hidden-names.js'
import { listInputs } from '../input/listing.js'
import type { Following } from '../input/pauses.js'
import { type InputFile, storedFileOf } from '../input/split.js'
import { outputFailure } from '../output/part-files.js'
import { localDisk } from '../storage/local-disk.js'
import { storageFor } from '../storage/locate.js'
import { isWithin, pathKey } from '../storage/paths.js'
import { treeOf } from '../storage/tree.js'

/** The start of a rejects file. It matches several fields, since other data may begin with `file` too. */
const REJECTS_OPENING =
  /^\{"file":"(?:[^"\\]|\\.)*"(?:,"line":\d+)?(?:,"offset":\d+)?,"reason":"(?:[^"\\]|\\.)*","text":"/
const OPENING_BYTES = 64 << 10

/** The files of each input. `output` is the canonical output folder, if there is one. */
export async function listJobInputs(
  settings: Settings,
  output: string | undefined,
  following?: Following,
): Promise<Record<string, InputFile[]>> {
  const own = await ownPaths(settings, output)
  const hides = settings.hideUnderscored ? isHiddenFromHadoop : isHidden
  const lists: [string, InputFile[]][] = []
  for (const [name, inputs] of Object.entries(settings.input)) {
    const { files, roots } = await listInputs(inputs, [...own.keys()], hides, settings)
    for (const root of roots) {
      const named = own.get(pathKey(root))
      if (named) throw new UsageError(message`${printable(root)} is an input, so it cannot also be ${named}.`)
      if (output && (isWithin(root, output) || isWithin(output, root))) throw overlap(output, root)
    }
    if (output) {
      await assertNoLinkInto(output, files).catch((error) => {
        throw outputFailure(error, output)
      })
    }
    lists.push([
      name,
      following ? files.map((file) => (file.isStream ? { ...file, following } : file)) : files,
    ])
  }
  const streams = lists.flatMap(([, files]) =>
    files.filter((file) => file.isStream).map((file) => file.identity),
  )
  if (new Set(streams).size < streams.length)
    throw new UsageError('A pipe can be read only once, so only one input can have it.')
  return Object.fromEntries(lists)
}

/** The keys of the paths that the job writes, each with the option that names it. */
async function ownPaths({ report, rejects, state, tmp }: Settings, output: string | undefined) {
  const own = new Map<string, Message>()
  for (const [name, given] of Object.entries({ report, rejects, state, tmp })) {
    if (given === undefined) continue
    const named = option(name)
    const path = await localDisk.canonical(given)
    if (output && isWithin(path, output))
      throw new UsageError(message`${named} cannot lie inside the output folder.`)
    if (name === 'tmp') continue // the job owns only its private folders in there
    const other = own.get(pathKey(path))
    if (other) throw new UsageError(message`${named} and ${other} name the same path.`)
    if (name !== 'state') await assertCanHoldFile(named, path)
    if (name === 'rejects') await assertHoldsOnlyRejects(path)
    own.set(pathKey(path), named)
  }
  return own
}

async function assertCanHoldFile(named: Message, path: string): Promise<void> {
  if ((await localDisk.stat(dirname(path)))?.kind !== 'folder') {
    throw new UsageError(message`${named}: the folder ${printable(dirname(path))} does not exist.`)
  }
  if ((await localDisk.stat(path))?.kind === 'folder')
    throw new UsageError(message`${named}: ${printable(path)} is a folder.`)
}

/** The file is emptied, so a mistyped path would destroy the job's source, or a log in a folder that is to be read. */
async function assertHoldsOnlyRejects(path: string): Promise<void> {
  if ((await localDisk.stat(path))?.kind !== 'file') return
  const opening = await text(localDisk.read(path, 0, OPENING_BYTES))
  if (opening === '' || REJECTS_OPENING.test(opening)) return
  throw new UsageError(
    message`${option('rejects')} replaces only an earlier list of rejects, which ${printable(path)} is not. Name a new file.`,
  )
}

/** A link inside an input folder can lead to a file that `--overwrite` would remove. */
async function assertNoLinkInto(output: string, files: readonly InputFile[]): Promise<void> {
  const storage = await storageFor(output)
  if (!(await storage.stat(output))) return
  const replaced = new Set<string | undefined>()
  for await (const { info } of treeOf(storage, output)) replaced.add(info?.identity)
  for (const file of files) {
    if (replaced.has(storedFileOf(file).identity) && isWithin(await storage.canonical(file.path), output))
      throw overlap(output, file.name)
  }
}

function overlap(output: string, input: string): UsageError {
  const how = pathKey(output) === pathKey(input) ? 'is' : isWithin(output, input) ? 'lies inside' : 'holds'
  return new UsageError(
    `The output ${printable(output)} ${how} the input ${printable(input)}. Name a folder apart from the inputs.`,
  )
}
