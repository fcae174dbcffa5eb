// Runs a job's steps, one after another, each as a Hadoop Streaming job.
// Hadoop schedules, shuffles, retries and speculates. Reading, mapping, reducing and writing are Riffle's.

import { symlink, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { SubmittedJob } from '../../scheduler/submitted-job.js'
import { TaskResults } from '../../scheduler/task-results.js'
import { hdfs } from '../../storage/hdfs/hdfs.js'
import { storageFor } from '../../storage/locate.js'
import { inside, schemeOf } from '../../storage/paths.js'
import type { PlannedMap } from '../../task/plan.js'
import type { Runner } from '../runner.js'
import { Application, type YarnJob } from './application.js'
import { findHadoop } from './hadoop-client.js'
import { LINKS, type ManifestLine, type StepSpec } from './protocol.js'
import { packShipment } from './shipment.js'
import { makeStagingFolder } from './staging.js'
import { mapsReading, rangesFor } from './step-plan.js'
import { collectStep, deliverOutput, type FinishedStep, stagedParts } from './step-results.js'
import { checkYarnSettings, type StepArguments, streamingArguments } from './streaming-arguments.js'
import { uploadInputs } from './uploads.js'

/** Tasks cannot see each other's copies for `results()`, so each may take a few times its share. */
const COPY_SHARES = 4

export const runOnYarn: Runner = async (job, tracker, accepted) => {
  checkYarnSettings(job.settings)
  const hadoop = findHadoop()
  const hdfsFolder = await makeStagingFolder(job.settings.define)
  try {
    const results = new TaskResults(job, tracker)
    const yarn: YarnJob = { job, tracker, hadoop, hdfsFolder, accepted, hosts: [], results }
    const archives = await archivesOf(job)
    const steps = job.plan.steps.length
    for (const { splits } of job.plan.maps) tracker.ledger.expect(splits)
    let maps = await uploadInputs(hdfsFolder, job.plan.maps, job.signal)
    for (let step = 0; ; step++) {
      tracker.advance({ map: 0, reduce: 0, step: step + 1, steps })
      const finished = await runStep(yarn, archives, step, maps)
      const writers = await collectStep(yarn, finished)
      tracker.advance({ map: 1, reduce: 1 })
      if (step === steps - 1) return await deliverOutput(job, writers)
      maps = await mapsReading(job, await stagedParts(writers, step))
    }
  } finally {
    await hdfs.remove(hdfsFolder).catch(() => {}) // a later job removes what is left
  }
}

async function archivesOf(job: SubmittedJob): Promise<StepArguments['archives']> {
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
  archives: StepArguments['archives'],
  step: number,
  maps: readonly PlannedMap[],
): Promise<FinishedStep> {
  const { job, hdfsFolder } = yarn
  const id = `step-${step + 1}`
  const ranges = await rangesFor(job, step, maps)
  const reducers = ranges.length
  const stepSpec: StepSpec = {
    step,
    reducers,
    cuts: ranges.flatMap(({ from }) => (from ? Buffer.from(from).toString('hex') : [])),
    destination: { ...destinationOf(job, step, reducers || maps.length), layout: yarn.results.layout },
    hasOutputFolder: job.committer !== undefined,
    failuresFolder: inside(hdfsFolder, 'failures'),
  }
  const specFile = join(job.stagingFolder, `${id}.json`)
  await writeFile(specFile, JSON.stringify(stepSpec))
  const manifest = inside(hdfsFolder, `${id}.manifest`)
  await hdfs.create(manifest, maps.map(manifestLine))
  const { id: outputId, folder: output } = await outputFolderOf(yarn, id)
  const { steps } = job.plan
  const name = steps.length > 1 ? `${job.name} (step ${step + 1} of ${steps.length})` : job.name
  const args = streamingArguments(job.settings, { name, reducers, archives, specFile, manifest, output })
  await new Application(yarn, stepSpec.failuresFolder).run(args)
  return { step, maps, reducers, id: outputId, folder: output }
}

function destinationOf(
  { plan, stream, resultsCopy }: SubmittedJob,
  step: number,
  parts: number,
): StepSpec['destination'] {
  if (step < plan.steps.length - 1) return { kind: 'staged', typed: !plan.steps[step + 1].isWriting }
  if (stream) return { kind: 'staged', typed: stream.typed }
  const copyBytes = (resultsCopy?.limitBytes ?? 0) * Math.min(1, COPY_SHARES / parts)
  return { kind: 'file', typed: false, copyBytes }
}

function manifestLine({ input, splits }: PlannedMap, index: number): Buffer {
  return Buffer.from(`${JSON.stringify({ index, input, splits } satisfies ManifestLine)}\n`)
}

/** Where Hadoop writes: in the staged output if it can, since a rename cannot cross encryption zones. */
async function outputFolderOf({ job: { committer }, hdfsFolder }: YarnJob, name: string) {
  const storage = committer && (await storageFor(committer.path))
  if (!committer || !storage?.hadoopCanWrite) return { id: name, folder: inside(hdfsFolder, name) }
  await storage.makeFolder(committer.folderOf('yarn'), 0o700)
  return { id: `yarn/${name}`, folder: committer.folderOf(`yarn/${name}`) }
}
