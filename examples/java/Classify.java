import dev.tarn.Frame;
import dev.tarn.Model;
import dev.tarn.Plan;
import dev.tarn.Session;
import dev.tarn.Tarn;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import javax.imageio.ImageIO;

/** Prints a classifier's score for each class: Classify MODEL PICTURE */
public final class Classify {
  public static void main(String[] arguments) throws IOException {
    try (Model model = Model.load(arguments[0]);
        Plan plan = model.plan();
        Session session = plan.newSession()) {
      ByteBuffer input = plan.getInputs().get(0).allocate();
      ByteBuffer output = plan.getOutputs().get(0).allocate();
      readPicture(arguments[1]).toTensor(plan, 0, model.getPreprocessing(), input);
      session.run(input, output);

      FloatBuffer scores = output.asFloatBuffer();
      for (int i = 0; i < scores.limit(); i++) {
        System.out.println(i + "  " + scores.get(i));
      }
    }
  }

  /** In an app, the pixels would come from a camera or a bitmap. */
  private static Frame readPicture(String path) throws IOException {
    BufferedImage file = ImageIO.read(new File(path));
    int width = file.getWidth();
    int height = file.getHeight();
    // Drawing keeps a grey picture's values, which getRGB would brighten.
    BufferedImage rgb = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    rgb.createGraphics().drawImage(file, 0, 0, null);
    ByteBuffer pixels = Tarn.allocate(4L * width * height);
    pixels.asIntBuffer().put(rgb.getRGB(0, 0, width, height, null, 0, width));
    return new Frame(Frame.Format.BGRA, pixels, width, height);
  }
}
