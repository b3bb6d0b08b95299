package dev.tarn;

/**
 * How a picture becomes an input. A float input gets (sample / 255 - mean) / deviation, for R, G
 * and B; a grey one uses the first of each. A quantized input gets those values through its scale
 * and zero point. With {@link #NONE}, which is all that a U8 input without a scale takes, black to
 * white spans an 8-bit type's range. Immutable.
 */
public final class Preprocessing {
  /** Samples from 0 to 1, and the whole of the shorter side. */
  public static final Preprocessing NONE =
      new Preprocessing(new float[] {0, 0, 0}, new float[] {1, 1, 1}, 1);

  private final float[] mean;
  private final float[] deviation;
  private final double cropFraction;

  /** {@code cropFraction} is how much of the picture's shorter side is kept. */
  public Preprocessing(float[] mean, float[] deviation, double cropFraction) {
    if (mean.length != 3 || deviation.length != 3) {
      throw new IllegalArgumentException(
          "the mean and deviation take 3 values, not " + mean.length + " and " + deviation.length);
    }
    // The C API would take a 0 for the default, and refuses the other senseless values itself.
    if (deviation[0] == 0 || deviation[1] == 0 || deviation[2] == 0 || cropFraction == 0) {
      throw new IllegalArgumentException("neither a deviation nor the crop fraction can be 0");
    }
    this.mean = mean.clone();
    this.deviation = deviation.clone();
    this.cropFraction = cropFraction;
  }

  public float[] getMean() {
    return mean.clone();
  }

  public float[] getDeviation() {
    return deviation.clone();
  }

  public double getCropFraction() {
    return cropFraction;
  }

  /** The form in which it crosses JNI. */
  double[] pack() {
    if (this == NONE) {
      return new double[7]; // The C API's defaults.
    }
    return new double[] {
      mean[0], mean[1], mean[2], deviation[0], deviation[1], deviation[2], cropFraction
    };
  }

  static Preprocessing unpack(double[] packed) {
    if (packed == null) {
      return NONE;
    }
    return new Preprocessing(
        new float[] {(float) packed[0], (float) packed[1], (float) packed[2]},
        new float[] {(float) packed[3], (float) packed[4], (float) packed[5]},
        packed[6]);
  }
}
