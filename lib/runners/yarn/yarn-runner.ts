// Runs a job's steps, one after another, each as a Hadoop Streaming job.
// Hadoop schedules, shuffles, retries and speculates. Reading, mapping, reducing and writing are Riffle's.

import { symlink, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { SubmittedJob } from '../../scheduler/submitted-job.js'
import { TaskResults } from '../../scheduler/task-results.js'
import { storageFor } from '../../storage/locate.js'
import { inside, schemeOf } from '../../storage/paths.js'
import type { PlannedMap } from '../../task/plan.js'
import type { Runner } from '../runner.js'
import { Application, type YarnJob } from './application.js'
import { findHadoop } from './hadoop-client.js'
import { LINKS, type ManifestLine, type StepSpec } from './protocol.js'
import { withInputsShared } from './shared-inputs.js'
import { packShipment } from './shipment.js'
import { Staging } from './staging.js'
import { mapsReading, rangesFor } from './step-plan.js'
import { StepResults } from './step-results.js'
import { checkYarnSettings, type StepFiles, streamingArguments } from './streaming-arguments.js'

/** Tasks cannot see each other's copies for `results()`, so each may take a few times its share. */
const COPY_SHARES = 4

/** The YARN runner. */
export const runOnYarn: Runner = async (job, tracker, accepted) => {
  checkYarnSettings(job.settings)
  const hadoop = findHadoop()
  const staging = await Staging.create(job.settings.define)
  try {
    const yarn: YarnJob = {
      job,
      tracker,
      hadoop,
      staging,
      accepted,
      hosts: [],
      results: new TaskResults(job, tracker),
    }
    const archives = await archivesOf(job)
    const steps = job.plan.steps.length
    for (const { splits } of job.plan.maps) tracker.expectAccounts(splits)
    let maps = await withInputsShared(staging, job.plan.maps, job.signal)
    for (let step = 0; ; step++) {
      tracker.advance({ map: 0, reduce: 0, step: step + 1, steps })
      const results = await runStep(yarn, archives, step, maps)
      tracker.advance({ map: 1, reduce: 1 })
      if (step === steps - 1) return await results.deliver()
      maps = await mapsReading(job, await results.parts())
    }
  } finally {
    await staging.remove()
  }
}

async function archivesOf(job: SubmittedJob): Promise<StepFiles['archives']> {
  const { nodeArchive } = job.settings
  const archives = { [LINKS.shipment]: await packShipment(job) }
  if (nodeArchive === undefined) return archives
  if (schemeOf(nodeArchive)) return { ...archives, [LINKS.node]: nodeArchive }
  // Under a plain name, because Hadoop cuts a path at its commas however they are escaped.
  const link = join(job.stagingFolder, nodeArchive.endsWith('.tar') ? 'node.tar' : 'node.tgz')
  await symlink(resolve(nodeArchive), link)
  return { ...archives, [LINKS.node]: link }
}

async function runStep(
  yarn: YarnJob,
  archives: StepFiles['archives'],
  step: number,
  maps: readonly PlannedMap[],
) {
  const { job, staging } = yarn
  const id = `step-${step + 1}`
  const ranges = await rangesFor(job, step, maps)
  const reducers = ranges.length
  const stepOrder: StepSpec = {
    step,
    reducers,
    cuts: ranges.flatMap(({ from }) => (from ? Buffer.from(from).toString('hex') : [])),
    destination: destinationOf(job, step, reducers || maps.length),
    hasOutputFolder: job.committer !== undefined,
    failuresFolder: inside(staging.folder, 'failures'),
  }
  const order = join(job.stagingFolder, `${id}.json`)
  await writeFile(order, JSON.stringify(stepOrder))
  const manifest = await staging.write(`${id}.manifest`, manifestOf(maps))
  const finished = { step, maps, reducers, ...(await outputOf(yarn, id)) }
  const { steps } = job.plan
  const name = steps.length > 1 ? `${job.name} (step ${step + 1} of ${steps.length})` : job.name
  const args = streamingArguments(job.settings, {
    name,
    reducers,
    archives,
    order,
    manifest,
    output: finished.folder,
  })
  await new Application(yarn, stepOrder.failuresFolder).run(args)
  return StepResults.take(yarn, finished)
}

function destinationOf(
  { plan, stream, resultsCopy }: SubmittedJob,
  step: number,
  parts: number,
): StepSpec['destination'] {
  if (step < plan.steps.length - 1) return { kind: 'staged', typed: true }
  if (stream) return { kind: 'staged', typed: stream.typed }
  return {
    kind: 'file',
    typed: false,
    copyBytes: (resultsCopy?.limitBytes ?? 0) * Math.min(1, COPY_SHARES / parts),
  }
}

function* manifestOf(maps: readonly PlannedMap[]): Generator<Buffer> {
  for (const [index, { input, splits }] of maps.entries()) {
    yield Buffer.from(`${JSON.stringify({ index, input, splits } satisfies ManifestLine)}\n`)
  }
}

/** Where Hadoop writes: in the staged output if it can, since a rename cannot cross encryption zones. */
async function outputOf({ job: { committer }, staging }: YarnJob, name: string) {
  const storage = committer && (await storageFor(committer.path))
  if (!committer || !storage?.hadoopCanWrite) return { id: name, folder: inside(staging.folder, name) }
  await storage.makeFolder(committer.folderOf('yarn'), 0o700)
  return { id: `yarn/${name}`, folder: committer.folderOf(`yarn/${name}`) }
}
