// Everything that a container needs except Node, as one archive for the distributed cache.
//
//   run.sh                finds Node, and starts container.js
//   job.json              a ShippedJob
//   job.mjs               the job, with a source map that names the submitter's files
//   engine/               the engine's built files
//   engine/node_modules/  its packages
//   node_modules/         the job's packages that are external to its bundle
//   apart/N/              a second version of one of those, or a lone add-on
//   side/N/               side files, and unpacked archives

import { cp, mkdir, realpath, writeFile } from 'node:fs/promises'
import { userInfo } from 'node:os'
import { basename, join, relative } from 'node:path'
import { create as createTar } from 'tar'
import { ENGINE_FOLDER, engineFile, ONE_MODULE } from '../../base/engine-files.js'
import type { SubmittedJob } from '../../scheduler/submitted-job.js'
import { TOKEN_VARIABLE } from '../../storage/hdfs/errors.js'
import { schemeOf } from '../../storage/paths.js'
import { bundleJob } from '../bundle.js'
import { dependenciesOf, packageRootOf } from '../installed.js'
import { copyPackage, copyPackages } from './packages.js'
import { EXIT_CODES, LINKS, type ShippedJob, thisPlatform } from './protocol.js'

/** These build, pack and start a job, which a container never does. */
const SUBMITTER_PACKAGES = ['commander', 'esbuild', 'string-width', 'tar', 'yauzl']

const LAUNCHER = `for node in "$PWD"/${LINKS.node}/bin/node "$PWD"/${LINKS.node}/*/bin/node; do
  [ -x "$node" ] && PATH=\${node%/*}:$PATH && break
done
version=$(node --version) || exit ${EXIT_CODES.noNode}
echo "Node $version; Riffle needs 20.19 or later." >&2
case $version in v?.* | v1?.* | v20.?.* | v20.1[0-8].*) exit ${EXIT_CODES.oldNode} ;; esac
exec node ${LINKS.shipment}/engine/lib/runners/yarn/container.js "$@"
`

type ShipmentInput = Pick<SubmittedJob, 'code' | 'settings' | 'taskSettings' | 'stagingFolder'>

/** Packs a job in its staging folder, and returns the archive's path. */
export async function packShipment(job: ShipmentInput): Promise<string> {
  const root = join(job.stagingFolder, 'shipment')
  await mkdir(root)
  await addJob(job, root)
  await addEngine(join(root, 'engine'))
  const { memoryBytes, taskTimeoutMs, encryptSpills } = job.settings
  const shipped: ShippedJob = {
    settings: { ...job.taskSettings, sideFiles: await addSideFiles(job.taskSettings.sideFiles, root) },
    memoryBytes,
    taskTimeoutMs,
    encryptSpills,
    identity: {
      HADOOP_USER_NAME: process.env.HADOOP_USER_NAME || userInfo().username,
      [TOKEN_VARIABLE]: process.env[TOKEN_VARIABLE] ?? '',
      ...(await whereS3Is(job.settings)),
    },
    platform: thisPlatform(),
  }
  await writeFile(join(root, 'job.json'), JSON.stringify(shipped))
  await writeFile(join(root, 'run.sh'), LAUNCHER)
  const archive = join(job.stagingFolder, 'riffle.tgz')
  await createTar({ file: archive, cwd: root, gzip: { level: 1 }, portable: true }, ['.'])
  return archive
}

/** Tasks must ask the store that listed their input. They do so with the cluster's own credentials. */
async function whereS3Is({ input }: ShipmentInput['settings']): Promise<Record<string, string>> {
  if (!Object.values(input).some((paths) => paths.some((path) => schemeOf(path)?.toLowerCase() === 's3')))
    return {}
  const { region, endpoint } = await (await import('../../storage/s3/settings.js')).s3Settings()
  return { AWS_REGION: region, ...(endpoint && { AWS_ENDPOINT_URL_S3: endpoint.href }) }
}

async function addJob({ code }: ShipmentInput, root: string): Promise<void> {
  /** The package or add-on that each external specifier points into. */
  const sources = new Map<string, string>()
  const named = new Map<string, string>()
  const apart: string[] = []
  /** Side by side where they can be, so that a package which two others need is loaded once. */
  function targetOf(source: string): string {
    const name = /.*[\\/]node_modules[\\/](.+)/.exec(source)?.[1]
    if (name && !named.has(name)) named.set(name, source)
    if (name && named.get(name) === source) return `node_modules/${name}`
    if (!apart.includes(source)) apart.push(source)
    return `apart/${apart.indexOf(source)}/${basename(source)}`
  }
  function relocate(file: string): string {
    if (file.startsWith(ENGINE_FOLDER))
      return `./engine/${relative(ENGINE_FOLDER, file).replaceAll('\\', '/')}`
    const source = packageRootOf(file) ?? file
    const specifier = `./${join(targetOf(source), relative(source, file))}`
    sources.set(specifier, source)
    return specifier
  }

  const imports = await bundleJob(code, join(root, 'job.mjs'), { relocate })
  const used = new Set([...imports].flatMap((specifier) => sources.get(specifier) ?? []))
  const visible = new Map([...named].filter(([, source]) => used.has(source)))
  for (const source of used) {
    const target = join(root, targetOf(source))
    await (source.endsWith('.node') ? cp(source, target) : copyPackage(source, target, visible))
  }
}

async function addEngine(folder: string): Promise<void> {
  const isRun = (path: string) => !path.endsWith('.d.ts') && path !== engineFile(ONE_MODULE)
  await cp(ENGINE_FOLDER, folder, { recursive: true, filter: isRun })
  await writeFile(join(folder, 'package.json'), '{ "type": "module" }\n')
  const packages = dependenciesOf(join(ENGINE_FOLDER, '..'))
  for (const name of SUBMITTER_PACKAGES) packages.delete(name)
  await copyPackages(packages, folder)
}

async function addSideFiles(paths: Readonly<Record<string, string>>, root: string) {
  const shipped: [name: string, path: string][] = []
  for (const [name, source] of Object.entries(paths)) {
    const path = `side/${shipped.length}/${basename(source)}`
    await cp(await realpath(source), join(root, path), { recursive: true, verbatimSymlinks: true })
    shipped.push([name, path])
  }
  return Object.fromEntries(shipped)
}
