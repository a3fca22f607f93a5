package penstock;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** The broker under test, and its REST API. PENSTOCK_BINARY chooses the build. */
class Penstock extends Provider {
  private static final HttpClient HTTP = HttpClient.newBuilder()
                                             .proxy(HttpClient.Builder.NO_PROXY)
                                             .version(HttpClient.Version.HTTP_1_1)
                                             .build();

  final List<String> settings;
  private String console;

  Penstock(Path home, String... settings) {
    super(home);
    this.settings = new ArrayList<>(List.of(settings));
  }

  private ProcessBuilder program(List<String> arguments) {
    List<String> words = new ArrayList<>(List.of(System.getenv("PENSTOCK_BINARY")));
    words.addAll(arguments);
    words.add("--data=" + home.resolve("data"));
    ProcessBuilder builder = new ProcessBuilder(words);
    builder.environment().put("PENSTOCK_ADMIN_PASSWORD", PASSWORD);
    builder.environment().put("XDG_RUNTIME_DIR", home.toString());
    return builder;
  }

  @Override
  ProcessBuilder command() {
    List<String> arguments =
        new ArrayList<>(List.of("serve", "--set=listen.messaging=127.0.0.1:" + port,
            "--set=listen.http=127.0.0.1:0", "--set=auth.password_iterations=4096"));
    settings.forEach(setting -> arguments.add("--set=" + setting));
    return program(arguments);
  }

  @Override
  boolean isReadyAfter(String line) {
    if (line.contains("Console ")) {
      console = line.substring(line.indexOf("http://"));
    }
    return line.contains("Data ");
  }

  /** A sanitised build that found a fault or a leak exits with an error. */
  @Override
  void stop() throws Exception {
    assertEquals(0, terminate(), log());
  }

  String cli(String... arguments) throws Exception {
    Process command = program(List.of(arguments)).redirectErrorStream(true).start();
    String output = new String(command.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, command.waitFor(), output);
    return output;
  }

  /** Converts an activemq.xml, and applies the definitions. */
  void applyConverted(Path file) throws Exception {
    Path definitions = home.resolve("definitions.json");
    Process command = new ProcessBuilder(
        System.getenv("PENSTOCK_BINARY"), "definitions", "convert", file.toString())
                          .redirectOutput(definitions.toFile())
                          .start();
    String report = new String(command.getErrorStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, command.waitFor(), report);
    cli("definitions", "apply", definitions.toString());
  }

  /** The JSON may have single quotes for double ones, and backticks for single ones. */
  HttpResponse<String> request(String method, String path, String json) throws Exception {
    String login = Base64.getEncoder().encodeToString(
        (USER + ":" + PASSWORD).getBytes(StandardCharsets.UTF_8));
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(console + "api/v1/" + path))
            .header("Authorization", "Basic " + login)
            .method(method,
                HttpRequest.BodyPublishers.ofString(json.replace('\'', '"').replace('`', '\'')))
            .build();
    return HTTP.send(request, HttpResponse.BodyHandlers.ofString());
  }

  JsonNode call(String method, String path, String json) throws Exception {
    HttpResponse<String> response = request(method, path, json);
    assertTrue(response.statusCode() < 300, response.body());
    return new ObjectMapper().readTree(response.body());
  }

  /** Expects the request to be refused, and returns the code. */
  String refusal(String method, String path) throws Exception {
    HttpResponse<String> response = request(method, path, "");
    assertTrue(response.statusCode() >= 400, response.body());
    return new ObjectMapper().readTree(response.body()).get("code").asText();
  }

  JsonNode get(String path) throws Exception {
    return call("GET", path, "");
  }

  JsonNode items(String path) throws Exception {
    return get(path).get("items");
  }

  void configure(String queue, String attributes) throws Exception {
    call("PUT", "queues/" + queue, attributes);
  }

  /** Returns a figure of a queue, by a JSON pointer such as "/counts/held". */
  int figure(String queue, String pointer) throws Exception {
    JsonNode node = get("queues/" + queue).at(pointer);
    assertTrue(node.isNumber(), pointer);
    return node.asInt();
  }
}
