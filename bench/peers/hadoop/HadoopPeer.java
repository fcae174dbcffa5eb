import java.io.IOException;
import java.util.StringTokenizer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;

/** The reference programs on LocalJobRunner. Arguments: PROGRAM INPUT OUTPUT SCRATCH CORES */
public class HadoopPeer {
  static final Pattern REQUEST = Pattern.compile(
      "^(\\S+) \\S+ \\S+ \\[(\\d\\d)/\\w+/\\d+:(\\d\\d):(\\d\\d):(\\d\\d) [^\\]]*\\] \"\\S+ (\\S+) [^\"]*\" (\\d+) (\\d+)");
  static final int SESSION_GAP_SECONDS = 1800;
  /** A visit's key is its client followed by " DDHHMMSS", so that the shuffle sorts visits by time. */
  static final int TIME_SUFFIX_BYTES = 9;

  public static class Words extends Mapper<LongWritable, Text, Text, LongWritable> {
    final Text word = new Text();
    final LongWritable one = new LongWritable(1);

    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      for (StringTokenizer words = new StringTokenizer(line.toString()); words.hasMoreTokens(); ) {
        word.set(words.nextToken());
        context.write(word, one);
      }
    }
  }

  public static class BytesSent extends Mapper<LongWritable, Text, Text, LongWritable> {
    final Matcher request = REQUEST.matcher("");
    final Text path = new Text();
    final LongWritable bytes = new LongWritable();

    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      if (!request.reset(line.toString()).lookingAt()) return;
      path.set(request.group(6));
      bytes.set(Long.parseLong(request.group(8)));
      context.write(path, bytes);
    }
  }

  public static class Visits extends Mapper<LongWritable, Text, Text, LongWritable> {
    final Matcher request = REQUEST.matcher("");
    final Text visit = new Text();
    final LongWritable seconds = new LongWritable();

    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      if (!request.reset(line.toString()).lookingAt()) return;
      String day = request.group(2), hour = request.group(3), minute = request.group(4), second = request.group(5);
      long hours = Long.parseLong(day) * 24 + Long.parseLong(hour);
      seconds.set((hours * 60 + Long.parseLong(minute)) * 60 + Long.parseLong(second));
      visit.set(request.group(1) + " " + day + hour + minute + second);
      context.write(visit, seconds);
    }
  }

  public static class ByClient extends Partitioner<Text, LongWritable> {
    public int getPartition(Text visit, LongWritable seconds, int reducers) {
      int hash = WritableComparator.hashBytes(visit.getBytes(), visit.getLength() - TIME_SUFFIX_BYTES);
      return (hash & Integer.MAX_VALUE) % reducers;
    }
  }

  public static class SameClient extends WritableComparator {
    public SameClient() {
      super(Text.class);
    }

    public int compare(byte[] a, int aStart, int aLength, byte[] b, int bStart, int bLength) {
      int ignored = 1 + TIME_SUFFIX_BYTES; // A serialised Text starts with its length.
      return compareBytes(a, aStart + 1, aLength - ignored, b, bStart + 1, bLength - ignored);
    }
  }

  public static class Sessions extends Reducer<Text, LongWritable, Text, LongWritable> {
    protected void reduce(Text visit, Iterable<LongWritable> times, Context context)
        throws IOException, InterruptedException {
      Text client = new Text();
      client.set(visit.getBytes(), 0, visit.getLength() - TIME_SUFFIX_BYTES);
      long sessions = 0, previous = Integer.MIN_VALUE;
      for (LongWritable time : times) {
        if (time.get() - previous > SESSION_GAP_SECONDS) sessions++;
        previous = time.get();
      }
      context.write(client, new LongWritable(sessions));
    }
  }

  /** Even key ranges, cut from the data's known alphabet, which spares Hadoop a sampling pass. */
  public static class ByFirstCharacter extends Partitioner<Text, Text> {
    public int getPartition(Text key, Text value, int reducers) {
      int first = key.getBytes()[0];
      int rank = first >= 'a' ? first - 'a' + 36 : first >= 'A' ? first - 'A' + 10 : first - '0';
      return rank * reducers / 62;
    }
  }

  static Configuration settings(String scratch, int cores) {
    Configuration conf = new Configuration();
    conf.set("hadoop.tmp.dir", scratch);
    conf.set("mapreduce.jobtracker.staging.root.dir", scratch + "/staging");
    conf.setInt("mapreduce.local.map.tasks.maximum", cores);
    conf.setInt("mapreduce.local.reduce.tasks.maximum", cores);
    conf.setInt("mapreduce.client.completion.pollinterval", 50);
    conf.setInt("io.file.buffer.size", 128 << 10);
    conf.setFloat("mapreduce.reduce.shuffle.input.buffer.percent", 0.6f / cores); // Reducers share one heap.
    conf.setLong("mapreduce.input.fileinputformat.split.minsize", 128L << 20);
    return conf;
  }

  public static void main(String[] args) throws Exception {
    String program = args[0];
    int cores = Integer.parseInt(args[4]);
    Job job = Job.getInstance(settings(args[3], cores));
    job.setNumReduceTasks(cores);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
    switch (program) {
      case "wordcount", "logs" -> {
        job.setMapperClass(program.equals("logs") ? BytesSent.class : Words.class);
        job.setCombinerClass(LongSumReducer.class);
        job.setReducerClass(LongSumReducer.class);
      }
      case "sessions" -> {
        job.setMapperClass(Visits.class);
        job.setPartitionerClass(ByClient.class);
        job.setGroupingComparatorClass(SameClient.class);
        job.setReducerClass(Sessions.class);
      }
      case "sort" -> {
        job.setInputFormatClass(KeyValueTextInputFormat.class);
        job.setOutputValueClass(Text.class);
        job.setPartitionerClass(ByFirstCharacter.class);
      }
      default -> throw new IllegalArgumentException("No such program: " + program);
    }
    FileInputFormat.addInputPath(job, new Path(args[1]));
    FileOutputFormat.setOutputPath(job, new Path(args[2]));
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }
}
