/**
 * Runs trained networks on the CPU. Every public class and member keeps working in later releases.
 *
 * <p>A {@link dev.tarn.Model} is a graph and its weights, a {@link dev.tarn.Plan} is a model decided
 * for one set of shapes, and a {@link dev.tarn.Session} is a plan with memory to run in. Each holds
 * native memory until it is closed, and keeps alive what it needs, so close them in any order.
 *
 * <p>Data lies in direct {@link java.nio.ByteBuffer}s, and is never copied. A buffer stands for the
 * bytes from its position to its limit, and Tarn moves neither.
 */
package dev.tarn;
