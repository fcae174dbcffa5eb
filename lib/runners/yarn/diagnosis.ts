// Explains why Hadoop refused or failed a job, when no task has left a report.

import { RiffleError } from '../../base/errors.js'
import { type Message, message, option } from '../../base/message.js'
import type { Settings } from '../../base/settings.js'
import { printable, printableLines } from '../../base/text.js'
import type { ClientLog, FailedAttempt } from './client-log.js'
import { EXIT_CODES } from './protocol.js'

const ACL_REFUSAL = /does not have permission to submit|cannot submit applications to queue/
/** Java wraps each cause in the name of the exception that carried it. */
const JAVA_WRAPPING = /^Error Launching job : |^Error: |(?:[a-z]\w*\.)+\w*Exception: /g

const BY_EXIT_CODE = new Map([
  [
    EXIT_CODES.noNode,
    message`there is no node that runs on its machine. Install Node on the cluster, or give one for its kind of machine with ${option('nodeArchive')}.`,
  ],
  [
    EXIT_CODES.oldNode,
    message`its machine's node is older than 20.19. Upgrade it, or give a newer one with ${option('nodeArchive')}.`,
  ],
  [
    EXIT_CODES.noHdfs,
    "it could not write through WebHDFS. The cluster's machines must reach the NameNodes' and DataNodes' web ports.",
  ],
])

/** Why an attempt that left no report failed. */
export function attemptProblem({ id, details }: FailedAttempt): Message {
  const diagnostics = cleanDiagnostics(details)
  const exitCode = Number(/subprocess failed with code (\d+)/.exec(diagnostics)?.[1])
  const known = BY_EXIT_CODE.get(exitCode)
  if (known) return message`The task ${id} failed: ${known}`
  const advice = /beyond (?:the )?'?virtual'? memory/i.test(diagnostics)
    ? '\nNode reserves far more address space than it uses. Ask for yarn.nodemanager.vmem-check-enabled=false, or raise -D mapreduce.map.memory.mb and mapreduce.reduce.memory.mb.'
    : ''
  return `The task ${id} failed: ${diagnostics}${advice}`
}

/** The error for a job that was refused, or that ended for a reason other than a task's failure. */
export function jobProblem(log: ClientLog, { queue }: Settings): RiffleError {
  const diagnostics = cleanDiagnostics(log.problem) || 'the hadoop command ended without saying why.'
  const { applicationId: id, outcome } = log
  const refusal = aclRefusal(log, queue)
  if (refusal) return new RiffleError(message`${refusal}\n${diagnostics}`)
  if (!id) return new RiffleError(`Hadoop refused the job: ${diagnostics}`)
  if (outcome === 'killed') return new RiffleError(`${id} was killed on the cluster: ${diagnostics}`)
  return new RiffleError(`${id} failed: ${diagnostics}\n${whereLogsAre(log)}`)
}

/** What to say if the queue's ACL refused the job. */
export function aclRefusal({ problem }: ClientLog, queue?: string): Message | undefined {
  if (!ACL_REFUSAL.test(problem.join())) return undefined
  const name = queue === undefined ? 'The queue' : `The queue ${printable(queue)}`
  return message`${name} refused the job: its ACL does not let you submit. Name another with ${option('queue')}.`
}

export function whereLogsAre({ applicationId }: ClientLog): string {
  return `The tasks' logs: yarn logs -applicationId ${applicationId}`
}

function cleanDiagnostics(lines: readonly string[]): string {
  const distinct = new Set(lines.map((line) => line.replace(/^Caused by: /, '').replace(JAVA_WRAPPING, '')))
  return printableLines([...distinct].join('\n'))
}
