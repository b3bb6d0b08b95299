package dev.tarn;

/** A refusal by the engine. Its message names the file, node or tensor, the rule and the values. */
public final class TarnException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The kind of failure. Later releases may add more. */
  public enum Code {
    /** The model, an input or an argument breaks a rule. */
    INVALID,
    NOT_FOUND,
    /** Legal, but not for this release or this build. */
    UNSUPPORTED,
    /** Out of memory or threads, or past one of the limits. */
    EXHAUSTED,
    CANCELLED,
    INTERNAL,
    /** A size has passed its bound; see {@link Session#getExceededBound}. */
    PAST_BOUND
  }

  private final Code code;

  TarnException(Code code, String message) {
    super(message);
    this.code = code;
  }

  public Code getCode() {
    return code;
  }
}
