import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** The reference programs on Spark's RDD API. Arguments: PROGRAM INPUT OUTPUT SCRATCH CORES */
public class SparkPeer {
  static final Pattern REQUEST = Pattern.compile(
      "^(\\S+) \\S+ \\S+ \\[(\\d\\d)/\\w+/\\d+:(\\d\\d):(\\d\\d):(\\d\\d) [^\\]]*\\] \"\\S+ (\\S+) [^\"]*\" (\\d+) (\\d+)");
  static final int SESSION_GAP_SECONDS = 1800;

  static JavaRDD<Matcher> requests(JavaRDD<String> lines) {
    return lines.map(line -> REQUEST.matcher(line)).filter(Matcher::lookingAt);
  }

  static long number(Matcher request, int group) {
    return Long.parseLong(request.group(group));
  }

  static Tuple2<String, Long> visit(Matcher request) {
    long hours = number(request, 2) * 24 + number(request, 3);
    return new Tuple2<>(request.group(1), (hours * 60 + number(request, 4)) * 60 + number(request, 5));
  }

  static long countSessions(Iterable<Long> unsorted) {
    List<Long> times = new ArrayList<>();
    unsorted.forEach(times::add);
    Collections.sort(times);
    long sessions = 0, previous = Integer.MIN_VALUE;
    for (long time : times) {
      if (time - previous > SESSION_GAP_SECONDS) sessions++;
      previous = time;
    }
    return sessions;
  }

  static Tuple2<String, String> keyAndValue(String line) {
    int tab = line.indexOf('\t');
    return new Tuple2<>(line.substring(0, tab), line.substring(tab + 1));
  }

  static JavaPairRDD<String, ?> run(String program, JavaRDD<String> lines, int cores) {
    return switch (program) {
      case "wordcount" -> lines
          .flatMap(line -> Arrays.asList(line.split(" ")).iterator())
          .mapToPair(word -> new Tuple2<>(word, 1L))
          .reduceByKey(Long::sum, cores);
      case "logs" -> requests(lines)
          .mapToPair(request -> new Tuple2<>(request.group(6), number(request, 8)))
          .reduceByKey(Long::sum, cores);
      case "sessions" -> requests(lines)
          .mapToPair(SparkPeer::visit)
          .groupByKey(cores)
          .mapValues(SparkPeer::countSessions);
      case "sort" -> lines.mapToPair(SparkPeer::keyAndValue).sortByKey(true, cores);
      default -> throw new IllegalArgumentException("No such program: " + program);
    };
  }

  public static void main(String[] args) {
    int cores = Integer.parseInt(args[4]);
    SparkConf conf = new SparkConf()
        .setMaster("local[" + cores + "]")
        .setAppName("peer")
        .set("spark.local.dir", args[3])
        .set("spark.ui.enabled", "false")
        .set("spark.driver.host", "127.0.0.1")
        .set("spark.driver.bindAddress", "127.0.0.1")
        .set("spark.log.level", "ERROR")
        .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
    try (JavaSparkContext spark = new JavaSparkContext(conf)) {
      run(args[0], spark.textFile(args[1]), cores)
          .map(pair -> pair._1() + "\t" + pair._2())
          .saveAsTextFile(args[2]);
    }
  }
}
