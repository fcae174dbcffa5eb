// Where a job notes its pending uploads, so that another process can complete or abort them. No data is here, but for
// files whose names are not known yet.
//
//   .out.riffle-TAG/begun                      written first
//   .out.riffle-TAG/pending/ID/NAME.upload     an attempt's upload to out/NAME
//   .out.riffle-TAG/movable/ID/NAME.data       an attempt's file that may be renamed, and so has no upload yet
//   .out.riffle-TAG/plan                       what a commit is about to do
//
// A job that may not write beside its output, or whose output is a whole bucket, uses `out/.riffle-TAG/`.

import type { ByteStream } from '../../../codecs/codec.js'
import { mapConcurrent } from '../../base/concurrency.js'
import { OWNER_TAG } from '../owner.js'
import { CONCURRENT_REQUESTS } from './connections.js'
import { ignoring, S3Error } from './errors.js'
import { allKeys, type Listed } from './keys.js'
import { asFolder, below, type Location } from './location.js'
import { getText, head, putText, removeAll } from './objects.js'
import { s3Settings } from './settings.js'
import { abort, complete, pendingUploads, type Upload, upload, uploadCopy } from './upload.js'

const STAGE = String.raw`(?<=^|/)(?:\.([^/]+))?\.riffle-(${OWNER_TAG.source})/`
const IN_STAGE = new RegExp(STAGE)
const ATTEMPT_FILE = new RegExp(`^(.*?)${STAGE}(pending|movable)/[^/]+/(.+)$`, 's')
/** How the name of a task's file ends. */
const NUMBERED = /-\d{5,}[.\w]*$/

export function isInStage(key: string): boolean {
  return IN_STAGE.test(key)
}

/** Writes a file in an attempt's folder. Returns false, having read nothing, if the key is in none. */
export async function createInStage(at: Location, content: ByteStream | Iterable<Buffer>): Promise<boolean> {
  const [, parent, output, , kind, name] = ATTEMPT_FILE.exec(at.key) ?? []
  if (kind === 'movable') await complete(await upload({ ...at, key: `${at.key}.data` }, content))
  if (kind !== 'pending') return kind !== undefined
  const note = (pending: Upload) => putText({ ...at, key: `${at.key}.upload` }, JSON.stringify(pending))
  const target = below({ ...at, key: parent + (output ?? '') }, name)
  await notedOrAborted(await upload(target, content, note), note)
  return true
}

async function notedOrAborted(pending: Upload, note: (pending: Upload) => Promise<void>): Promise<Upload> {
  try {
    await note(pending)
    return pending
  } catch (error) {
    await abort(pending).catch(() => {})
    throw error
  }
}

/** One job's stage. */
export class Stage {
  /** The keys of the notes whose uploads belong to the output. */
  private readonly taken = new Set<string>()

  constructor(
    private readonly output: Location,
    readonly folder: Location,
  ) {}

  /** The places where the job with this tag may have its stage, the better first. */
  static choicesFor(output: Location, tag: string): Stage[] {
    const { bucket, key } = output
    const beside =
      key === '' ? [] : [{ bucket, key: key.replace(/[^/]*$/, (name) => `.${name}.riffle-${tag}`) }]
    return [...beside, below(output, `.riffle-${tag}`)].map((folder) => new Stage(output, folder))
  }

  /** The stages of all jobs for an output, running or not. */
  static async allFor(output: Location): Promise<Stage[]> {
    const lists = await Promise.all(
      Stage.choicesFor(output, '').map(async ({ folder: start }) => {
        const listed = (await allKeys(start, { isDeep: false }).catch(ignoring('EACCES'))) ?? []
        return listed.filter(({ key }) => isInStage(key))
      }),
    )
    return lists.flat().map(({ bucket, key }) => new Stage(output, { bucket, key: key.slice(0, -1) }))
  }

  get tag(): string {
    return IN_STAGE.exec(`${this.folder.key}/`)?.[2] ?? ''
  }

  get belongsToOutput(): boolean {
    return Stage.choicesFor(this.output, this.tag).some(({ folder }) => folder.key === this.folder.key)
  }

  get plan(): Location {
    return below(this.folder, 'plan')
  }

  begin(): Promise<void> {
    return putText(below(this.folder, 'begun'), '')
  }

  attemptFolder(attemptId: string, isMovable = false): Location {
    return below(this.folder, `${isMovable ? 'movable' : 'pending'}/${encodeURIComponent(attemptId)}`)
  }

  /** The upload of an attempt's file. */
  async take(attemptId: string, name: string): Promise<Upload> {
    const note = below(this.attemptFolder(attemptId), `${name}.upload`)
    const reply = await getText(note)
    if (!reply) throw removed(note)
    this.taken.add(note.key)
    return JSON.parse(reply.body)
  }

  /** An upload of an attempt's movable file, under its final name. */
  async takeAs(attemptId: string, name: string, finalName: string): Promise<Upload> {
    const source = below(this.attemptFolder(attemptId, true), `${name}.data`)
    const headers = await head(source)
    if (!headers) throw removed(source)
    const note = below(this.attemptFolder(attemptId), `${name}.upload`)
    const copy = await uploadCopy(below(this.output, finalName), source, Number(headers['content-length']))
    this.taken.add(note.key)
    return notedOrAborted(copy, (pending) => putText(note, JSON.stringify(pending)))
  }

  async dropAttempt(attemptId: string): Promise<void> {
    for (const isMovable of [false, true])
      await this.drop(await contentsOf(this.attemptFolder(attemptId, isMovable)))
  }

  /** When it was last written to. */
  async changedMs(): Promise<number> {
    return (await contentsOf(this.folder)).reduce((latest, { info }) => Math.max(latest, info.changedMs), 0)
  }

  /** Aborts the uploads that are still pending, and removes the stage. A commit has completed all that it took. */
  async discard({ isCommitted = false } = {}): Promise<void> {
    const contents = await contentsOf(this.folder)
    const begun = contents.find(({ key }) => key === below(this.folder, 'begun').key)
    await this.drop(
      contents.filter((one) => one !== begun),
      isCommitted ? this.taken : undefined,
    )
    if (!begun) return
    await this.abortUnnoted(begun.info.changedMs).catch(ignoring('EACCES', 'EINVAL', 'ENOENT'))
    await removeAll([begun])
  }

  private async drop(contents: readonly Listed[], completed?: ReadonlySet<string>): Promise<void> {
    const notes = contents.filter(({ key }) => key.endsWith('.upload') && !completed?.has(key))
    await mapConcurrent(notes, CONCURRENT_REQUESTS, async (note) => {
      const reply = await getText(note)
      if (reply) await abort(JSON.parse(reply.body))
    })
    await removeAll(contents)
  }

  /**
   * An upload has no note if its worker was ended first, or its id was lost on the way. Nothing says whose it is, so
   * it must be a task's file that began after this job did, and no other job may be at work in the output.
   */
  private async abortUnnoted(begunMs: number): Promise<void> {
    const { bucket } = this.output
    const [inStage, inOutput] = [asFolder(this.folder), asFolder(this.output)]
    // MinIO lists the uploads of one key, or of a whole bucket, but not those of a folder.
    const starts = (await s3Settings()).endpoint ? [{ bucket, key: '' }] : [inStage, inOutput]
    const found = []
    for (const start of starts) {
      for await (const one of pendingUploads(start))
        if (one.key.startsWith(inStage.key) || one.key.startsWith(inOutput.key)) found.push(one)
    }
    if (found.length === 0) return
    const stages = (await Stage.allFor(this.output)).map(({ folder }) => asFolder(folder))
    const isAlone = [...stages, ...(await contentsOf(this.output))].every(
      ({ key }) => !isInStage(key) || key.startsWith(inStage.key),
    )
    const ours = found.filter(
      ({ key, startedMs }) =>
        key.startsWith(inStage.key) || (isAlone && !(startedMs < begunMs) && NUMBERED.test(key)),
    )
    await mapConcurrent(ours, CONCURRENT_REQUESTS, abort)
  }
}

function contentsOf(folder: Location): Promise<Listed[]> {
  return allKeys(asFolder(folder), { isDeep: true })
}

function removed(at: Location): S3Error {
  return new S3Error(at, 'ENOENT', 'this was removed while the job ran. Run the job again.')
}
