package dev.tarn;

/**
 * How a picture becomes an input. A float input gets (sample / 255 * white - mean) / deviation, for R, G
 * and B; a grey one uses the first of each. A quantized input gets those values through its scale
 * and zero point. With {@link #NONE}, which is all that a U8 input without a scale takes, black to
 * white spans an 8-bit type's range. Immutable.
 */
public final class Preprocessing {
  /** What becomes of a picture whose proportions are not the input's. */
  public enum Fit {
    /** It covers the input, which gets its centre. */
    CROP,
    /** It lies whole in the middle, between grey bars. */
    LETTERBOX,
    STRETCH
  }

  private static final int MEAN = 0;
  private static final int DEVIATION = 3;
  private static final int CROP_FRACTION = 6;
  private static final int FIT = 7;
  private static final int BGR = 8;
  private static final int WHITE = 9;

  /** Samples from 0 to 1, and the whole of the shorter side. */
  public static final Preprocessing NONE = new Preprocessing(new double[WHITE + 1]);

  // In the order of tarn_preprocessing, and as there, 0 stands for the default.
  private final double[] fields;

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
    fields = new double[WHITE + 1];
    for (int c = 0; c < 3; c++) {
      fields[MEAN + c] = mean[c];
      fields[DEVIATION + c] = deviation[c];
    }
    fields[CROP_FRACTION] = cropFraction;
  }

  private Preprocessing(double[] fields) {
    this.fields = fields;
  }

  public Preprocessing withFit(Fit fit) {
    return with(FIT, fit.ordinal());
  }

  /** Whether blue comes first, in the mean and the deviation too. */
  public Preprocessing withBgr(boolean bgr) {
    return with(BGR, bgr ? 1 : 0);
  }

  /** 255, say, for a model that takes the samples as they are. */
  public Preprocessing withWhite(float white) {
    if (white == 0) {
      throw new IllegalArgumentException("white cannot be 0");
    }
    return with(WHITE, white);
  }

  public float[] getMean() {
    return new float[] {(float) fields[MEAN], (float) fields[MEAN + 1], (float) fields[MEAN + 2]};
  }

  public float[] getDeviation() {
    return new float[] {
      (float) orOne(DEVIATION), (float) orOne(DEVIATION + 1), (float) orOne(DEVIATION + 2)
    };
  }

  public double getCropFraction() {
    return orOne(CROP_FRACTION);
  }

  public Fit getFit() {
    return Fit.values()[(int) fields[FIT]];
  }

  public boolean isBgr() {
    return fields[BGR] != 0;
  }

  public float getWhite() {
    return (float) orOne(WHITE);
  }

  /** The form in which it crosses JNI. */
  double[] pack() {
    return fields;
  }

  static Preprocessing unpack(double[] packed) {
    return packed == null ? NONE : new Preprocessing(packed);
  }

  private double orOne(int field) {
    return fields[field] == 0 ? 1 : fields[field];
  }

  private Preprocessing with(int field, double value) {
    double[] changed = fields.clone();
    changed[field] = value;
    return new Preprocessing(changed);
  }
}
