// Runs Weka's J48 for record.py. Each input line is: training file, new rows, repeats, options.

import java.util.Arrays;
import java.util.Scanner;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

public class RunJ48 {
    static Instances read(String path) throws Exception {
        Instances rows = DataSource.read(path);
        rows.setClassIndex(rows.numAttributes() - 1);
        return rows;
    }

    public static void main(String[] arguments) throws Exception {
        for (Scanner jobs = new Scanner(System.in); jobs.hasNextLine(); ) {
            String[] job = jobs.nextLine().trim().split(" ");
            Instances training = read(job[0]), fresh = read(job[1]);
            J48 tree = new J48();
            tree.setOptions(Arrays.copyOfRange(job, 3, job.length));
            double seconds = Double.POSITIVE_INFINITY;
            for (int i = 0; i < Integer.parseInt(job[2]); i++) {
                long start = System.nanoTime();
                tree.buildClassifier(training);
                seconds = Math.min(seconds, (System.nanoTime() - start) / 1e9);
            }
            double[][] shares = new double[fresh.numInstances()][];
            for (int i = 0; i < shares.length; i++) {
                shares[i] = tree.distributionForInstance(fresh.instance(i));
            }
            System.out.print(seconds + "\t" + Arrays.deepToString(shares) + "\t" + tree + "\f");
        }
    }
}
