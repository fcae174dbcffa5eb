import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/**
 * Runs Hadoop's five daemons, configured by the *-site.xml files on the class path. HDFS and the history
 * server share this JVM. YARN's two get their own, because one JVM serves only one of their web sites.
 * Arguments: a file to create once they are ready and, optionally, a process not to outlive.
 */
public class Daemons {
  public static void main(String[] args) {
    if (args.length > 1) {
      ProcessHandle.of(Long.parseLong(args[1])).orElseThrow().onExit().thenRun(() -> System.exit(0));
    }
    Runtime.getRuntime().addShutdownHook(new Thread(Daemons::endDescendants));
    try {
      startInOwnJvm(ResourceManager.class);
      startInOwnJvm(NodeManager.class);
      DefaultMetricsSystem.setMiniClusterMode(true);
      startHdfs();
      startHistoryServer();
      awaitYarn();
      Files.createFile(Paths.get(args[0]));
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  static void startHdfs() throws Exception {
    NameNode.format(new HdfsConfiguration());
    NameNode nameNode = new NameNode(new HdfsConfiguration());
    DataNode.createDataNode(new String[0], new HdfsConfiguration());
    while (nameNode.getNamesystem().getNumLiveDataNodes() == 0) Thread.sleep(50);
    FileSystem files = FileSystem.get(new HdfsConfiguration());
    for (String shared : new String[] {"/tmp", "/tmp/history", "/user"}) {
      FileSystem.mkdirs(files, new Path(shared), new FsPermission((short) 01777));
    }
    files.mkdirs(files.getHomeDirectory());
  }

  static void startHistoryServer() {
    JobHistoryServer server = new JobHistoryServer();
    server.init(new YarnConfiguration(new JobConf()));
    server.start();
  }

  static void awaitYarn() throws Exception {
    try (YarnClient yarn = YarnClient.createYarnClient()) {
      yarn.init(new YarnConfiguration());
      yarn.start();
      while (yarn.getNodeReports(NodeState.RUNNING).isEmpty()) Thread.sleep(50);
    }
  }

  /** If the daemon ends, so does the cluster. */
  static void startInOwnJvm(Class<?> daemon) throws Exception {
    ProcessBuilder launcher = new ProcessBuilder(System.getenv("HADOOP_HOME") + "/bin/hadoop", daemon.getName());
    launcher.inheritIO().start().onExit().thenRun(() -> System.exit(1));
  }

  static void endDescendants() {
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
  }
}
