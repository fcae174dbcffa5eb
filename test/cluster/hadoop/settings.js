// The test cluster's *-site.xml files. Intervals are short and heaps small, so that jobs are quick.

import { join } from 'node:path'

/** The settings that name a listening address, by file. */
const ADDRESSES = {
  hdfs: ['dfs.namenode.rpc-address', 'dfs.namenode.http-address'],
  yarn: [
    'yarn.resourcemanager.address',
    'yarn.resourcemanager.scheduler.address',
    'yarn.resourcemanager.resource-tracker.address',
    'yarn.resourcemanager.admin.address',
    'yarn.resourcemanager.webapp.address',
    'yarn.nodemanager.address',
    'yarn.nodemanager.localizer.address',
    'yarn.nodemanager.webapp.address',
  ],
  mapred: [
    'mapreduce.jobhistory.address',
    'mapreduce.jobhistory.admin.address',
    'mapreduce.jobhistory.webapp.address',
  ],
}

/** How many free ports `clusterSettings` takes. */
export const PORT_COUNT = Object.values(ADDRESSES).flat().length

const QUICK_POLLING = {
  'mapreduce.client.completion.pollinterval': 100,
  'mapreduce.client.progressmonitor.pollinterval': 100,
}

/** Hadoop's defaults, which are the local job runner and the local disk. */
export function localSettings(home) {
  return {
    'core-site': { 'hadoop.tmp.dir': join(home, 'data') },
    'mapred-site': {
      ...QUICK_POLLING,
      'mapreduce.jobtracker.staging.root.dir': join(home, 'data/staging'),
    },
  }
}

/** One node that runs everything. `containerEnv` and `javaOptions` reach every container. */
export function clusterSettings({ home, ports, classPath, javaOptions, containerEnv }) {
  const unused = [...ports]
  const bound = (file) =>
    Object.fromEntries(ADDRESSES[file].map((name) => [name, `127.0.0.1:${unused.pop()}`]))
  const hdfs = bound('hdfs')
  // In the administrator's options, so that they stay when a job sets its own.
  const containerJava = `${javaOptions} -cp ${classPath}:$CLASSPATH`
  return {
    'core-site': {
      'fs.defaultFS': `hdfs://${hdfs['dfs.namenode.rpc-address']}`,
      'hadoop.tmp.dir': join(home, 'data'),
      'hadoop.http.authentication.signature.secret.file': join(home, 'etc/hadoop/http-secret'),
    },
    'hdfs-site': {
      ...hdfs,
      'dfs.datanode.hostname': '127.0.0.1',
      'dfs.datanode.address': '127.0.0.1:0',
      'dfs.datanode.http.address': '127.0.0.1:0',
      'dfs.datanode.ipc.address': '127.0.0.1:0',
      'dfs.replication': 1,
      'dfs.heartbeat.interval': 1,
      'dfs.namenode.safemode.extension': 0,
      'dfs.namenode.edits.noeditlogchannelflush': true,
      'dfs.namenode.fs-limits.min-block-size': 512,
      'dfs.client.block.write.locateFollowingBlock.initial.delay.ms': 20,
      'dfs.client.block.write.locateFollowingBlock.retries': 12,
      // Small, so that a test's listing has several pages.
      'dfs.ls.limit': 20,
    },
    'yarn-site': {
      ...bound('yarn'),
      'yarn.acl.enable': true,
      'yarn.resourcemanager.connect.retry-interval.ms': 500,
      'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms': 100,
      'yarn.client.application-client-protocol.poll-interval-ms': 50,
      'yarn.scheduler.minimum-allocation-mb': 128,
      'yarn.nodemanager.hostname': '127.0.0.1',
      'yarn.nodemanager.aux-services': 'mapreduce_shuffle',
      'yarn.nodemanager.resource.memory-mb': 8192,
      'yarn.nodemanager.vmem-check-enabled': false,
      'yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage': 100,
      'yarn.nodemanager.log-dirs': join(home, 'logs/containers'),
      'yarn.nodemanager.env-whitelist': Object.keys(containerEnv).join(','),
      'yarn.node-attribute.fs-store.root-dir': `file://${join(home, 'data/node-attributes')}`,
    },
    'mapred-site': {
      ...bound('mapred'),
      ...QUICK_POLLING,
      'mapreduce.framework.name': 'yarn',
      'mapreduce.application.classpath': classPath,
      'mapreduce.shuffle.port': 0,
      'mapreduce.client.submit.file.replication': 1,
      'mapreduce.task.progress-report.interval': 500,
      'mapreduce.admin.map.child.java.opts': containerJava,
      'mapreduce.admin.reduce.child.java.opts': containerJava,
      'mapreduce.map.java.opts': '-Xmx256m',
      'mapreduce.reduce.java.opts': '-Xmx256m',
      'yarn.app.mapreduce.am.admin-command-opts': containerJava,
      'yarn.app.mapreduce.am.command-opts': '-Xmx256m',
      'yarn.app.mapreduce.am.resource.mb': 768,
      'yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms': 100,
      'yarn.app.mapreduce.am.staging-dir': '/user',
      'mapreduce.jobhistory.intermediate-done-dir': '/tmp/history/intermediate',
      'mapreduce.jobhistory.done-dir': '/tmp/history/done',
    },
    'capacity-scheduler': prefixed('yarn.scheduler.capacity.', {
      'maximum-am-resource-percent': 0.5,
      'node-locality-delay': -1,
      'per-node-heartbeat.maximum-offswitch-assignments': 8,
      'root.queues': 'default,other,restricted',
      // A queue inherits its parent's rights, and a lone space means nobody.
      'root.acl_submit_applications': ' ',
      'root.acl_administer_queue': ' ',
      ...queue('default', 80, '*'),
      ...queue('other', 10, '*'),
      ...queue('restricted', 10, 'insider'),
    }),
  }
}

function queue(name, percent, users) {
  return prefixed(`root.${name}.`, {
    capacity: percent,
    'user-limit-factor': 10,
    acl_submit_applications: users,
  })
}

function prefixed(prefix, settings) {
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [prefix + name, value]))
}
