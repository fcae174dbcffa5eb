// Where an attempt's commands run, and the environment that tells them about their task.
//
//   ATTEMPT/work/      their working folder, with a link to each side file
//   ATTEMPT/tmp/       TMPDIR
//   ATTEMPT/output/    mapreduce_task_output_dir: files left here commit with the task

import {
  constants,
  copyFileSync,
  createReadStream,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  statSync,
  symlinkSync,
} from 'node:fs'
import { access, chmod, copyFile, realpath, rm } from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, normalize, resolve, sep } from 'node:path'
import { IS_WINDOWS } from '../../base/platform.js'
import { printable } from '../../base/text.js'
import { describeSplits, type Split } from '../../input/split.js'
import { withSlashes } from '../../storage/paths.js'
import type { TaskAttempt } from '../../task/attempt.js'
import { BulkError } from '../../task/bulk.js'
import type { MapSpec } from '../../task/spec.js'
import { OLD_NAMES, uriOf } from './hadoop-settings.js'
import type { CommandConfig } from './spec.js'

const TMP_VARIABLES = IS_WINDOWS ? ['TMPDIR', 'TEMP', 'TMP'] : ['TMPDIR']

/** On Windows a symbolic link takes a privilege that most users lack. */
function link(target: string, path: string): void {
  if (!IS_WINDOWS || statSync(target).isDirectory()) {
    symlinkSync(target, path, 'junction')
    return
  }
  try {
    linkSync(target, path)
  } catch {
    copyFileSync(target, path) // it is on another drive
  }
}

/** Windows reads no `#!` line, and Node starts no batch file without a shell. */
function assertIsProgram(name: string, isFile = false): void {
  const isScript = isFile ? !/\.(?:exe|com)$/i.test(name) : /\.(?:bat|cmd)$/i.test(name)
  if (!isScript) return
  const advice = 'Put its interpreter first, as in `python map.py` or `cmd /c map.bat`.'
  throw new BulkError(`Windows cannot start ${printable(name)} by itself. ${advice}`)
}

/** One attempt's folders and variables. It is kept as the task's `state`, so that `cleanup` can remove it. */
export class CommandContext {
  readonly folder: string
  readonly environment: NodeJS.ProcessEnv
  readonly taskName: string
  private readonly home: string

  constructor(
    readonly attempt: TaskAttempt,
    readonly config: CommandConfig,
  ) {
    const { environment, spec, task } = attempt
    this.home = join(environment.scratchFolder, `${spec.id}.commands`)
    this.folder = join(this.home, 'work')
    for (const name of ['work', 'tmp', 'output']) mkdirSync(join(this.home, name), { recursive: true })
    for (const [name, path] of Object.entries(environment.settings.sideFiles))
      link(path, join(this.folder, name))

    const { splits } = spec as Partial<MapSpec>
    this.taskName = splits ? describeSplits(splits) : `Part ${spec.index + 1} of ${spec.reducers}`
    this.environment = {
      ...process.env,
      ...this.settingVariables(splits?.[0]),
      ...Object.fromEntries(TMP_VARIABLES.map((name) => [name, join(this.home, 'tmp')])),
      ...config.variables,
    }
    task.state = this
  }

  /** Makes a command ready to run, and returns its program. */
  async prepare(words: readonly string[]): Promise<string> {
    for (const word of words) this.linkFromLaunchFolder(word)
    const [name] = words
    const path = resolve(withSlashes(name).startsWith('../') ? this.config.launchFolder : this.folder, name)
    const isFile = statSync(path, { throwIfNoEntry: false })?.isFile()
    if (IS_WINDOWS) assertIsProgram(name, isFile)
    if (!isFile) return name
    const isExecutable = await access(path, constants.X_OK).then(
      () => true,
      () => false,
    )
    if (isExecutable) return path
    // Hadoop marks a script executable, but the user's own file is not ours to change.
    const isSideFile = dirname(path) === this.folder
    const copy = isSideFile ? path : join(this.home, basename(path))
    const source = await realpath(path)
    await rm(copy, { force: true })
    await copyFile(source, copy)
    await chmod(copy, 0o700)
    return copy
  }

  /** Adds the files that the commands left for the output to the attempt's own. */
  async commitOutput(): Promise<void> {
    const folder = join(this.home, 'output')
    for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
      const path = join(folder, name)
      if (statSync(path).isFile()) await this.attempt.addFile(withSlashes(name), createReadStream(path))
    }
  }

  remove(): Promise<void> {
    return rm(this.home, { recursive: true, force: true }).catch(() => {}) // the job removes its scratch folder anyway
  }

  /** Hadoop's local runner starts commands where the job was started, so `-mapper map.py` needs no `-files`. */
  private linkFromLaunchFolder(word: string): void {
    const { launchFolder } = this.config
    const [first] = normalize(word).split(sep)
    if (isAbsolute(word) || first === '.' || first === '..' || existsSync(join(this.folder, first))) return
    if (existsSync(join(launchFolder, word))) link(join(launchFolder, first), join(this.folder, first))
  }

  private settingVariables(split?: Split): Record<string, string> {
    const { spec, task } = this.attempt
    const [, job, ofJob] = /^attempt_(.*)(_[mr]_\d+)_\d+$/.exec(spec.id) ?? []
    const settings = {
      ...this.config.settings,
      'mapreduce.job.id': `job_${job}`,
      'mapreduce.job.reduces': spec.reducers,
      'mapreduce.task.id': `task_${job}${ofJob}`,
      'mapreduce.task.attempt.id': spec.id,
      'mapreduce.task.partition': spec.index,
      'mapreduce.task.ismap': task.phase === 'map',
      'mapreduce.task.output.dir': join(this.home, 'output'),
      ...(split && {
        'mapreduce.map.input.file': uriOf(split.file.path),
        'mapreduce.map.input.start': split.start,
        'mapreduce.map.input.length': split.end - split.start,
      }),
    }
    const named = Object.entries(settings).flatMap(([name, value]) =>
      (Object.hasOwn(OLD_NAMES, name) ? [name, OLD_NAMES[name]] : [name]).map((spelling) => [
        spelling.replace(/[^A-Za-z0-9]/g, '_'),
        String(value).slice(0, this.config.settingChars),
      ]),
    )
    return Object.fromEntries(named)
  }
}
