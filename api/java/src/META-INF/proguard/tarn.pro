# R8 reads this from the jar. libtarn_jni.so finds these members by name and signature.
-keep,includedescriptorclasses class dev.tarn.Native {
  native <methods>;
  private static *** describe(...);
  private static void fail(int, byte[]);
  private static void log(int, byte[]);
}
