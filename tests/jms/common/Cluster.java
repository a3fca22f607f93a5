package penstock;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * A node with two others, on the server in SCRATCH_POSTGRES. They start and end with it, so any
 * test of a broker tests a cluster.
 */
final class Cluster extends Penstock {
  private static final int SLOTS = 64;

  final List<Penstock> others = new ArrayList<>();

  Cluster(Path home, String... own) {
    super(home, own);
    String schema = "jms_" + UUID.randomUUID().toString().replace('-', '_');
    List<String> joining = List.of("cluster.listen=127.0.0.1:0",
        "store.url=" + System.getenv("SCRATCH_POSTGRES") + "&schema=" + schema);
    settings.addAll(joining);
    for (String name : List.of("second", "third")) {
      Penstock other = new Penstock(home.resolve(name), "node.name=" + name);
      other.settings.addAll(joining);
      others.add(other);
    }
  }

  private boolean isBalanced() throws Exception {
    int sum = 0;
    for (JsonNode node : new ObjectMapper().readTree(cli("node", "list", "--json")).get("items")) {
      sum += node.get("slots").asInt() < SLOTS / 6 ? -SLOTS : node.get("slots").asInt();
    }
    return sum == SLOTS;
  }

  @Override
  void start() throws IOException {
    super.start();
    for (Penstock other : others) {
      other.start();
    }
    try {
      JmsTest.until(this::isBalanced);
    } catch (Exception failure) {
      throw new IOException(failure);
    }
  }

  @Override
  void kill() throws Exception {
    super.kill();
    for (Penstock other : others) {
      other.kill();
    }
  }

  @Override
  void stop() throws Exception {
    try {
      super.stop();
    } finally {
      for (Penstock other : others) {
        other.stop();
      }
    }
  }
}
