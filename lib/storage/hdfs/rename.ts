// rename(2) on HDFS. A NameNode acts so when it is given the option OVERWRITE, and answers with nothing.
// HttpFS ignores the option and answers with a boolean. It replaces nothing, and if a folder is in the way it moves
// the source into that folder and says true. So its answer is checked, and such a move is undone.

import { posix } from 'node:path'
import { ownerTag } from '../owner.js'
import { splitPath } from '../paths.js'
import { ignoreAbsence } from '../storage.js'
import { HdfsError } from './errors.js'
import { type Location, locationOf } from './location.js'
import { Retries } from './retries.js'
import { type HdfsStatus, listStatus, statusOf } from './status.js'
import { ask } from './webhdfs.js'

const find = (at: Location) => statusOf(at).catch(ignoreAbsence)

/** Replaces a file or an empty folder, and never enters or replaces a folder that holds anything. */
export async function rename(from: Location, to: Location): Promise<void> {
  if (from.namespace.root !== to.namespace.root) {
    throw new HdfsError(from, 'EXDEV', `cannot be moved to ${to.url}, which is in another file system.`)
  }
  const source = await statusOf(from)
  if (from.path === to.path) return
  await replaceableAt(to, source)
  if (await tryMove(from, to, source)) return

  const obstacle = await replaceableAt(to, source)
  if (!obstacle) throw refusal(from, to)
  if (obstacle.type === 'FILE') return replaceFile(from, to, source, obstacle)
  await ask(to, 'DELETE', { op: 'DELETE', recursive: false })
  if (await tryMove(from, to, source)) return
  await replaceableAt(to, source)
  throw refusal(from, to)
}

/** What is at `to`, if anything. Throws if `source` may not replace it. */
async function replaceableAt(to: Location, source: HdfsStatus): Promise<HdfsStatus | undefined> {
  const target = await find(to)
  if (target?.type === 'FILE' && source.type === 'DIRECTORY')
    throw new HdfsError(to, 'ENOTDIR', 'a folder cannot replace this file.')
  if (target?.type !== 'DIRECTORY') return target
  if (source.type === 'FILE') throw new HdfsError(to, 'EISDIR', 'a file cannot replace this folder.')
  if ((await listStatus(to)).length > 0) throw new HdfsError(to, 'ENOTEMPTY', 'this folder is not empty.')
  return target
}

/** Without OVERWRITE, a NameNode answers as HttpFS does. */
export async function renameNoReplace(from: Location, to: Location): Promise<void> {
  if (await tryMove(from, to, await statusOf(from), false)) return
  throw (await find(to)) ? new HdfsError(to, 'EEXIST', 'it already exists.') : refusal(from, to)
}

/**
 * Sets the old file aside until the new one is in its place. It stays in its own folder, because that of `from`
 * may be a staging folder, which is removed after a failure.
 */
async function replaceFile(from: Location, to: Location, source: HdfsStatus, old: HdfsStatus): Promise<void> {
  const { folder, name } = splitPath(to.url)
  const aside = locationOf(`${folder}.${name}.${ownerTag()}.replaced`)
  if (!(await tryMove(to, aside, old))) throw refusal(from, to)
  try {
    if (!(await tryMove(from, to, source))) throw refusal(from, to)
  } catch (error) {
    if (await tryMove(aside, to, old).catch(() => false)) throw error
    throw new HdfsError(to, 'EIO', `it could not be replaced, and the old file is now ${aside.url}.`)
  }
  await ask(aside, 'DELETE', { op: 'DELETE', recursive: false })
}

/** Whether the source is now at `to`. If not, it is where it was. */
async function tryMove(from: Location, to: Location, source: HdfsStatus, overwrite = true): Promise<boolean> {
  const name = `/${posix.basename(from.path)}`
  const childOfSameName = source.type === 'DIRECTORY' && (await find(withSuffix(from, name)))
  const outcome = await askToMove(from, to, overwrite)
  if (outcome !== 'moved somewhere') return outcome === 'moved'
  const inner = withSuffix(to, name)
  const entered = await find(inner)
  if (!entered || (childOfSameName && entered.fileId === childOfSameName.fileId))
    return (await find(to)) !== undefined
  if ((await askToMove(inner, from)) !== 'refused') return false
  throw new HdfsError(
    to,
    'EIO',
    `something else made this folder first, and ${inner.url} is left in it. Move that out.`,
  )
}

async function askToMove(from: Location, to: Location, overwrite = true) {
  const retries = new Retries(from)
  // An earlier attempt may have worked, and only its answer been lost.
  const hasGone = async () => retries.failures > 0 && !(await find(from)) && (await find(to)) !== undefined
  try {
    const query = { op: 'RENAME', destination: to.path, ...(overwrite && { renameoptions: 'OVERWRITE' }) }
    const reply = await ask<{ boolean: boolean } | undefined>(from, 'PUT', query, retries)
    if (!reply) return 'moved'
    return reply.boolean || (await hasGone()) ? 'moved somewhere' : 'refused'
  } catch (error) {
    if (await hasGone().catch(() => false)) return 'moved somewhere'
    throw error
  }
}

function withSuffix(at: Location, suffix: string): Location {
  return { ...at, url: at.url + suffix, path: at.path + suffix }
}

function refusal(from: Location, to: Location): HdfsError {
  const advice = 'Check that its folder exists, and that you may write there.'
  return new HdfsError(to, 'EIO', `HDFS would not move ${from.url} here. ${advice}`)
}
