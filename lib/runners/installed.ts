// What can be known about an installed package from its folder.

import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'

const LOADS_ADD_ONS = /^(?:bindings|node-gyp-build.*|prebuild-install|node-addon-api|nan|.*node-pre-gyp)$/
const PLATFORM_PACKAGE = /(?:linux|darwin)-(?:x64|arm64)/

function manifestOf(root: string) {
  const path = join(root, 'package.json')
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {}
}

/** The folder of the installed package that holds a file. */
export function packageRootOf(file: string): string | undefined {
  return /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0]
}

export function isNativePackage(root: string): boolean {
  const { dependencies = {}, optionalDependencies = {}, gypfile } = manifestOf(root)
  return (
    gypfile === true ||
    Object.keys(dependencies).some((name) => LOADS_ADD_ONS.test(name)) ||
    Object.keys(optionalDependencies).some((name) => PLATFORM_PACKAGE.test(name))
  )
}

/** The packages that the one in `root` depends on and that are installed, as folders by name. */
export function dependenciesOf(root: string): Map<string, string> {
  const { dependencies, optionalDependencies, peerDependencies } = manifestOf(root)
  const found = new Map<string, string>()
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
    const searched = createRequire(join(root, 'package.json')).resolve.paths(name) ?? []
    const folder = searched
      .map((parent) => join(parent, name))
      .find((path) => existsSync(join(path, 'package.json')))
    if (folder) found.set(name, realpathSync(folder))
  }
  return found
}
