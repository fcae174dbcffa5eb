// Where a task finds the files of a lookup's table.

import { archiveKindOf, pathsIntoArchives } from '../../../input/archives/names.js'
import { type InputFile, storedFileOf } from '../../../input/split.js'
import { withSlashes } from '../../../storage/paths.js'

type SideFiles = Readonly<Record<string, string>>

/** The side files that carry a table. Each is called `NAME/FILE`, which no alias of `--files` can be. */
export function sideFilesOf(name: string, files: readonly InputFile[]): SideFiles {
  return Object.fromEntries(files.map(storedFileOf).map((file) => [`${name}/${file.name}`, file.name]))
}

/** Those that the command sent, under their own names; or else the side file called `name`; or else those at `from`. */
export async function tableFiles(name: string, from: string, sideFiles: SideFiles): Promise<InputFile[]> {
  const { listInputs } = await import('../../../input/listing.js')
  const list = async (path: string) => (await listInputs([path])).files
  const sent = Object.entries(sideFiles).filter(([alias]) => alias.startsWith(`${name}/`))
  if (sent.length === 0) return list(Object.hasOwn(sideFiles, name) ? sideFiles[name] : from)

  const [[, inner] = []] = pathsIntoArchives(withSlashes(from))
  const files: InputFile[] = []
  for (const [alias, path] of sent) {
    for (const file of await list(inner && archiveKindOf(path) ? `${path}/${inner}` : path))
      files.push({ ...file, name: alias.slice(name.length + 1) + file.name.slice(path.length) })
  }
  return files
}
