// Copies an installed package, with all that it depends on, so that it loads from somewhere else.

import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { cp } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'

/** The packages that the one in `root` depends on and that are installed, as folders by name. */
export function dependenciesOf(root: string): Map<string, string> {
  const manifest = join(root, 'package.json')
  const { dependencies, optionalDependencies, peerDependencies } = JSON.parse(readFileSync(manifest, 'utf8'))
  const found = new Map<string, string>()
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
    const places = createRequire(manifest).resolve.paths(name) ?? []
    const folder = places
      .map((place) => join(place, name))
      .find((path) => existsSync(join(path, 'package.json')))
    if (folder) found.set(name, realpathSync(folder))
  }
  return found
}

/** `visible` is what the folders above `target` already provide. */
export async function copyPackage(
  root: string,
  target: string,
  visible: ReadonlyMap<string, string> = new Map(),
): Promise<void> {
  const nested = join(root, 'node_modules')
  await cp(root, target, { recursive: true, dereference: true, filter: (path) => path !== nested })
  const missing = [...dependenciesOf(root)].filter(([name, folder]) => visible.get(name) !== folder)
  await copyPackages(new Map(missing), target, visible)
}

/** Makes these packages the `node_modules` of `folder`. */
export async function copyPackages(
  packages: ReadonlyMap<string, string>,
  folder: string,
  visible: ReadonlyMap<string, string> = new Map(),
): Promise<void> {
  const provided = new Map([...visible, ...packages])
  for (const [name, root] of packages) await copyPackage(root, join(folder, 'node_modules', name), provided)
}
