// The part of cluster.js that bench/ uses.

/** Makes a HADOOP_HOME that needs no daemons, and returns the environment that uses it. */
export function localHadoop(
  home: string,
): Promise<Record<'HADOOP_HOME' | 'HADOOP_CONF_DIR' | 'HADOOP_STREAMING_JAR' | 'PATH', string>>
