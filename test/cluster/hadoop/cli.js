// `npm run cluster`: Apache Hadoop on this machine, for tests.

import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { localHadoop, runningCluster, startCluster, stopCluster } from './cluster.js'
import { environmentOf } from './home.js'
import { CACHE } from './install.js'

const USAGE = `Usage: npm run -s cluster [COMMAND [FOLDER]]

  start   Start HDFS, YARN and the history server on 127.0.0.1, and print their environment (the default)
  env     Print the environment of a running cluster
  stop    Stop a cluster and remove its folder, with all its data
  local   Print the environment of a Hadoop with no daemons: the local job runner, on local files

Use an environment with: eval "$(npm run -s cluster env)"`

const [command = 'start', folder] = process.argv.slice(2)
const home = resolve(folder ?? join(CACHE, command === 'local' ? 'local' : 'cluster'))

const commands = {
  start: async () => print({ RIFFLE_TEST_CLUSTER: home, ...(await startCluster(home)) }),
  env: () => print({ RIFFLE_TEST_CLUSTER: home, ...runningCluster(home) }),
  stop: () => stopCluster(home),
  local: async () =>
    print(existsSync(join(home, 'bin/hadoop')) ? environmentOf(home) : await localHadoop(home)),
}

function print({ PATH: _, ...variables }) {
  for (const [name, value] of Object.entries(variables)) console.log(`export ${name}=${value}`)
  console.log('export PATH="$HADOOP_HOME/bin:$PATH"')
}

if (!Object.hasOwn(commands, command)) {
  console.error(USAGE)
  process.exit(2)
}
try {
  await commands[command]()
} catch (error) {
  console.error(error.message)
  process.exitCode = 1
}
