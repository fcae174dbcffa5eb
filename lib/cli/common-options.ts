// The options that every command which runs a job takes. Their names, in camel case, are `Job`'s.

import { type Command, Option } from 'commander'
import { parseAssignment } from '../base/units.js'
import type { JobOptions } from '../job/options.js'

/** A `Job`'s options as commander gives them. */
export type CommonOptions = Omit<JobOptions, 'input' | 'output'> & { output?: string }

/** An option whose values are collected in a list. */
export function repeatable(flags: string, help: string): Option {
  return new Option(flags, help).argParser((text, earlier: string[] = []) => [...earlier, text])
}

function assignments(flag: string) {
  return (text: string, earlier: Record<string, string> = {}) =>
    Object.fromEntries([...Object.entries(earlier), parseAssignment(flag, text)])
}

const GROUPS: Record<string, Option[]> = {
  'Output:': [
    new Option('-o, --output <dir>', 'write part files and _SUCCESS here, instead of to stdout'),
    new Option('--overwrite', "replace an earlier job's output"),
    new Option('--compress <codec>', 'compress the output: gz, zst, lz4, …'),
    new Option('--reducers <n>', 'the number of part files'),
  ],
  'Input:': [
    new Option('--encoding <name>', 'of text with no byte order mark (default: utf-8)'),
    new Option('--skip-bad <n|all>', 'pass over at most this many bad records'),
    new Option('--rejects <file>', 'list those records, as NDJSON'),
    new Option('--salvage', 'keep the whole records before the damage in a cut or corrupt file'),
    new Option('--whole-archives', 'take a tar or zip as one file, and not as a folder'),
    new Option('--max-record <size>', 'refuse a longer record (default: a 32nd of --memory, at most 64m)'),
    new Option('--state <dir>', 'keep map output here; resume, and map only what is new'),
    new Option('--param <name=value>', 'set task.params[name]').argParser(assignments('--param')),
    repeatable('--files <a,b#alias>', 'side files, for task.sideFile(name)'),
    repeatable('--archives <a,b#alias>', 'side archives, which are unpacked'),
  ],
  'Resources:': [
    new Option('--workers <n>', 'worker threads (default: the usable cores)'),
    new Option('--memory <size>', 'for all processes together (default: 256m a worker, at least 512m)'),
    new Option('--tmp <dir>', 'where temporary files go'),
    new Option('--split-size <size>', 'cut input into splits of this size, one task each'),
    new Option('--max-maps <n>', 'refuse a job with more map tasks'),
    new Option('--spill-codec <codec>', 'for temporary runs, or none (default: lz4)'),
    new Option('--merge-width <n>', 'the most runs to merge at once'),
    new Option('--encrypt-spills', 'encrypt temporary files with a key that lives only in memory'),
    new Option('--max-attempts <n>', 'how often a task is tried (default: 4)'),
    new Option('--task-timeout <time>', 'end an attempt that is silent for this long (default: 10m)'),
  ],
  'Tracking:': [
    new Option('--report <file>', 'save the final status, as .json or .html'),
    new Option('--ui', 'serve a live page about the job on 127.0.0.1'),
    new Option('-q, --quiet', 'print only results, errors and what was lost'),
  ],
  'YARN:': [
    new Option('--runner <name>', 'local or yarn (default: local)'),
    new Option('--queue <name>', 'the YARN queue'),
    new Option('--reservation <id>', 'the YARN reservation'),
    new Option('--node-archive <file>', 'Node for a cluster that has none'),
    new Option('-D, --define <name=value>', 'a Hadoop setting').argParser(assignments('-D')),
  ],
}

/** Adds the common options to a command, leaving out those whose long flags are in `except`. */
export function withCommonOptions(command: Command, except: readonly string[] = []): Command {
  for (const [heading, options] of Object.entries(GROUPS)) {
    for (const option of options)
      if (!except.includes(option.long ?? '')) command.addOption(option.helpGroup(heading))
  }
  return command
}
