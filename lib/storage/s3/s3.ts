// S3, and the stores that speak its protocol, as a Storage. A folder is only the start of some keys, and the keys
// with which a job keeps track of its commit do not make one exist.

import type { ByteStream } from '../../../codecs/codec.js'
import { codeOf } from '../../base/errors.js'
import { CLAIM_FILE } from '../commit.js'
import type { FileInfo, ObjectStore } from '../storage.js'
import { download } from './download.js'
import { ignoring, S3Error } from './errors.js'
import { etagIn, folderInfo, type Listed, listKeys, objectInfo } from './keys.js'
import { asFolder, type Location, locationOf, urlOf } from './location.js'
import { head, listedAs } from './objects.js'
import { s3Settings } from './settings.js'
import { createInStage, isInStage } from './stage.js'
import { abort, complete, upload } from './upload.js'
import { uploadCommit } from './upload-commit.js'

/** Consoles and Hadoop make a folder by storing an empty object with such a name. */
const FOLDER_MARK = /(?:\/|_\$folder\$)$/
/** Enough to get past a few stages. */
const SHORT_PAGE = 10

/** The store behind `s3://` paths. */
export const s3: ObjectStore = {
  isLocal: false,
  hadoopCanWrite: false,
  commitStrategy: uploadCommit,

  // A name can be both an object's and a folder's. It means the object, unless that is empty or a slash follows.
  async stat(path) {
    const at = locationOf(path)
    const object = at.key === asFolder(at).key ? undefined : await findObject(at)
    if (object && object.size > 0) return object
    const isFolder = await holdsAnything(asFolder(at)).catch(object ? ignoring('EACCES') : undefined)
    return isFolder ? folderInfo(asFolder(at)) : object
  },

  async list(folder) {
    const start = asFolder(locationOf(folder))
    const entries = []
    for await (const listed of listKeys(start, { isDeep: false })) {
      const name = listed.key.slice(start.key.length, listed.info.kind === 'folder' ? -1 : undefined)
      if (!isFolderMark(listed) && !isOurs(listed)) entries.push({ name, info: async () => listed.info })
    }
    return entries
  },

  async *listFrom(start, isDeep) {
    for await (const listed of listKeys(locationOf(start), { isDeep })) {
      if (isInStage(listed.key)) continue
      if (!isFolderMark(listed)) yield { path: urlOf(listed), info: listed.info }
      else if (listed.key.endsWith('/')) yield { path: urlOf(listed), info: folderInfo(listed) }
    }
  },

  hasObject: async (path) => (await head(locationOf(path)).catch(ignoring('EACCES'))) !== undefined,

  async *read(...range): ByteStream {
    yield* await bytesOf(...range)
  },

  async readRange(...range) {
    const bytes = await bytesOf(...range)
    const chunks: Buffer[] = []
    await (await s3Settings()).connections.inTurn(async () => {
      for await (const chunk of bytes) chunks.push(chunk)
    })
    return Buffer.concat(chunks)
  },

  async create(path, content) {
    const at = locationOf(path)
    if (await createInStage(at, content)) return
    const pending = await upload(at, content)
    await complete(pending, { ifAbsent: true }).catch(async (error) => {
      await abort(pending).catch(() => {})
      throw codeOf(error) === 'ESTALE' ? new S3Error(at, 'EEXIST', 'the object already exists.') : error
    })
  },

  async makeFolder() {},

  canonical: async (path) => urlOf(locationOf(path)),
}

/** Looks the object up if it must. The bytes are asked for only when they are read. */
async function bytesOf(path: string, start: number, end: number, identity?: string): Promise<ByteStream> {
  const at = locationOf(path)
  if (identity !== undefined || start >= end) return download(at, start, end, etagIn(identity ?? ''))
  const object = await findObject(at)
  if (!object) throw new S3Error(at, 'ENOENT', 'there is no such object.')
  return download(at, start, Math.min(end, object.size), etagIn(object.identity))
}

async function findObject(at: Location): Promise<FileInfo | undefined> {
  try {
    const headers = await head(at)
    const { etag = '', 'content-length': size, 'last-modified': time = '' } = headers ?? {}
    return headers && objectInfo(at, etag, Number(size), time)
  } catch (error) {
    if (!(error instanceof S3Error) || !error.refusal || error.transient) throw error
    // A reply to HEAD gives no reason, and under a narrow policy even a missing key is refused. A listing tells.
    return listedAs(at).catch(ignoring('EACCES'))
  }
}

async function holdsAnything(folder: Location): Promise<boolean> {
  for await (const listed of listKeys(folder, { isDeep: false, pageSize: SHORT_PAGE }))
    if (!isOurs(listed)) return true
  return false
}

function isFolderMark({ key, info }: Listed): boolean {
  return info.kind === 'file' && info.size === 0 && FOLDER_MARK.test(key)
}

function isOurs({ key }: Listed): boolean {
  return isInStage(key) || `/${key}`.endsWith(`/${CLAIM_FILE}`)
}
