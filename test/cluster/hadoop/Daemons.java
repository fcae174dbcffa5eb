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
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/**
 * Runs Hadoop's five daemons in one JVM, configured by the *-site.xml files on the class path.
 * Arguments: a file to create once they are ready and, optionally, a process not to outlive.
 */
public class Daemons {
  public static void main(String[] args) {
    if (args.length > 1) {
      ProcessHandle.of(Long.parseLong(args[1])).orElseThrow().onExit().thenRun(() -> System.exit(0));
    }
    try {
      DefaultMetricsSystem.setMiniClusterMode(true);
      startHdfs();
      startYarn();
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
    for (String shared : new String[] {"/tmp", "/user"}) {
      FileSystem.mkdirs(files, new Path(shared), new FsPermission((short) 01777));
    }
    files.mkdirs(files.getHomeDirectory());
  }

  static void startYarn() throws Exception {
    ResourceManager resourceManager = start(new ResourceManager());
    NodeManager nodeManager = start(new NodeManager());
    // Stopping it ends the containers, which are in process groups of their own.
    Runtime.getRuntime().addShutdownHook(new Thread(nodeManager::stop));
    start(new JobHistoryServer());
    while (resourceManager.getResourceScheduler().getNumClusterNodes() == 0) Thread.sleep(50);
  }

  static <S extends Service> S start(S service) {
    service.init(new YarnConfiguration(new JobConf()));
    service.start();
    return service;
  }
}
