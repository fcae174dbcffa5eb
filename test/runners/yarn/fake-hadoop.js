// Stands in for `hadoop jar hadoop-streaming.jar`: runs a step's containers one after another, with no Java.
// HDFS is the WebHDFS server that the configuration names.

import { execFileSync } from 'node:child_process'
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { extract } from 'tar'
import { hdfs } from '../../../dist/lib/storage/hdfs/hdfs.js'
import { shuffle } from './hadoop-shuffle.js'

const given = (flag) => process.argv[process.argv.indexOf(flag) + 1]
const log = (entry) => console.error(`2026-01-02 03:04:05,678 INFO mapreduce.Job: ${entry}`)

const cwd = mkdtempSync('container-')
mkdirSync(join(cwd, 'riffle'))
await extract({ file: fileURLToPath(given('-archives')), cwd: join(cwd, 'riffle') })
copyFileSync(fileURLToPath(given('-files')), join(cwd, 'riffle-step.json'))
copyFileSync(join(process.env.HADOOP_CONF_DIR, 'core-site.xml'), join(cwd, 'job.xml'))

// A container has none of the submitter's AWS variables. Those of the cluster are given as CLUSTER_AWS_NAME.
const clusterEnv = Object.fromEntries(
  Object.entries(process.env)
    .filter(([name]) => !name.startsWith('AWS_'))
    .map(([name, value]) => [name.replace(/^CLUSTER_(?=AWS_)/, ''), value]),
)
const sent = [
  ...process.argv,
  readFileSync(join(cwd, 'riffle/job.json')),
  readFileSync(join(cwd, 'riffle-step.json')),
]
writeFileSync('sent-to-hadoop', sent.join('\n'))

function attempt(phase, index, input) {
  const env = {
    ...clusterEnv,
    mapreduce_task_attempt_id: `attempt_1_1_${phase[0]}_${index}_0`,
    mapreduce_task_partition: String(index),
    mapreduce_task_output_dir: given('-output'),
  }
  return execFileSync('/bin/sh', ['riffle/run.sh', phase], { cwd, env, input })
}

log('Submitted application application_1_1')
log('The url to track the job: http://127.0.0.1/')
const manifest = (await text(hdfs.read(given('-input'), 0, Infinity))).trim().split('\n')
const outputs = manifest.map((line, index) => attempt('map', index, `0\t${line}\n`))
for (const [index, input] of shuffle(outputs, Number(given('-numReduceTasks'))).entries())
  attempt('reduce', index, input)
log('Job job_1_1 completed successfully')
log('Counters: 1\n\tJob Counters\n\t\tKilled map tasks=3')
