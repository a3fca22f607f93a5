package penstock;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.jms.DeliveryMode;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.activemq.transport.stomp.StompConnection;
import org.apache.activemq.transport.stomp.StompFrame;
import org.junit.jupiter.api.Test;

/** STOMP through ActiveMQ's own client, beside JMS. */
class StompIdiomTest extends IdiomTest {
  private StompConnection stomp() throws Exception {
    return stomp("1.0");
  }

  private StompConnection stomp(String version) throws Exception {
    StompConnection connection = new StompConnection();
    connection.open("127.0.0.1", broker.port);
    closeLater(connection::close);
    connection.connect(new HashMap<>(
        Map.of("login", Provider.USER, "passcode", Provider.PASSWORD, "accept-version", version)));
    return connection;
  }

  private static void confirm(StompConnection stomp, String head, String body) throws Exception {
    stomp.sendFrame(head + "\nreceipt:r\n\n" + body + "\0");
    StompFrame answer = stomp.receive(PATIENCE_MS);
    assertEquals("RECEIPT", answer.getAction(), answer.toString());
  }

  private StompConnection subscriber(String destination, String... headers) throws Exception {
    StompConnection stomp = stomp();
    List<String> lines = new ArrayList<>(List.of("SUBSCRIBE", "destination:" + destination));
    lines.addAll(List.of(headers));
    confirm(stomp, String.join("\n", lines), "");
    return stomp;
  }

  private static List<String> bodies(StompConnection stomp, int count) throws Exception {
    List<String> bodies = new ArrayList<>();
    while (bodies.size() < count) {
      bodies.add(stomp.receive(PATIENCE_MS).getBody());
    }
    return bodies;
  }

  @Test
  void exclusiveOrRankedConsumerGetsEverything() throws Exception {
    for (String header : List.of("exclusive:true", "priority:5")) {
      String name = header.substring(0, 4);
      subscriber("/queue/" + name);
      StompConnection preferred = subscriber("/queue/" + name, "activemq." + header);

      send(queue(name), numbers(10));

      assertEquals(List.of(numbers(10)), bodies(preferred, 10));
    }
  }

  @Test
  void noLocalLeavesOutOwnMessages() throws Exception {
    StompConnection stomp = subscriber("/topic/prices", "activemq.noLocal:true");

    confirm(stomp, "SEND\ndestination:/topic/prices", "own");
    send(PRICES, "other");

    assertEquals(List.of("other"), bodies(stomp, 1));
  }

  @Test
  void selectorConvertsHeaders() throws Exception {
    StompConnection consumer = subscriber("/queue/orders", "selector:n > 3 AND flag = true");
    StompConnection producer = stomp();

    confirm(producer, "SEND\ndestination:/queue/orders\nn:3\nflag:true", "low");
    confirm(producer, "SEND\ndestination:/queue/orders\nn:10\nflag:true", "high");

    assertEquals(List.of("high"), bodies(consumer, 1));
  }

  @Test
  void selectorHasActiveMqsFunctionsAndPrefix() throws Exception {
    Session session = session();
    MessageConsumer consumer = session.createConsumer(ORDERS,
        "convert_string_expressions:n > 3 AND REGEX('^e.st$', region) AND INLIST(MAKELIST('a', 'b'), kind)");

    send(session, ORDERS, "west", Map.of("n", "7", "region", "west", "kind", "b"));
    send(session, ORDERS, "east", Map.of("n", "7", "region", "east", "kind", "b"));

    assertEquals("east", textOf(take(consumer)));
  }

  @Test
  void optionsAndABareNameReachTheQueue() throws Exception {
    StompConnection consumer = subscriber("/queue/orders?consumer.prefetchSize=1");

    confirm(stomp(), "SEND\ndestination:orders\npath:C:\\data", "a");

    StompFrame frame = consumer.receive(PATIENCE_MS);
    assertEquals(List.of("a", "/queue/orders"),
        List.of(frame.getBody(), frame.getHeaders().get("destination")));
  }

  @Test
  void responderCopiesTheMessageIdForAJmsRequester() throws Exception {
    StompConnection responder = subscriber("/queue/orders");
    Session session = session();
    Message request = session.createTextMessage("question");
    request.setJMSReplyTo(queue("replies"));
    session.createProducer(ORDERS).send(request);

    Map<String, String> headers = responder.receive(PATIENCE_MS).getHeaders();
    confirm(responder,
        "SEND\ndestination:" + headers.get("reply-to")
            + "\ncorrelation-id:" + headers.get("message-id"),
        "answer");

    assertFalse(headers.containsKey("content-length"));
    assertEquals("answer",
        textOf(take(session.createConsumer(
            queue("replies"), "JMSCorrelationID = '" + request.getJMSMessageID() + "'"))));
  }

  @Test
  void acknowledgementOfAnUnknownIdIsAnErrorAndTheConnectionGoesOn() throws Exception {
    StompConnection stomp = subscriber("/queue/orders", "ack:client");

    stomp.ack("ID:unknown-1:1:1:1:1");

    assertEquals("ERROR", stomp.receive(PATIENCE_MS).getAction());
    send(ORDERS, "a");
    assertEquals(List.of("a"), bodies(stomp, 1));
  }

  @Test
  void transformationCarriesAMapBothWays() throws Exception {
    for (String form : List.of("json", "xml")) {
      StompConnection stomp = subscriber("/queue/" + form, "transformation:jms-map-" + form);
      Session session = session();
      MapMessage map = session.createMapMessage();
      map.setString("name", "Ada");
      map.setString("city", "London");
      session.createProducer(queue(form)).send(map);

      confirm(stomp, "SEND\ndestination:/queue/back" + form + "\ntransformation:jms-map-" + form,
          stomp.receive(PATIENCE_MS).getBody());

      MapMessage back = (MapMessage) take(session.createConsumer(queue("back" + form)));
      assertEquals(
          List.of("Ada", "London"), List.of(back.getString("name"), back.getString("city")));
    }
  }

  @Test
  void advisoryArrivesAsJson() throws Exception {
    StompConnection stomp = subscriber("/topic/ActiveMQ.Advisory.Consumer.Queue.orders");

    session().createConsumer(ORDERS);

    StompFrame frame = stomp.receive(PATIENCE_MS);
    assertEquals("1", frame.getHeaders().get("consumerCount"));
    assertEquals(1000,
        new ObjectMapper().readTree(frame.getBody()).at("/ConsumerInfo/prefetchSize").asInt());
  }

  @Test
  void stompSendIsPersistentByDefault() throws Exception {
    confirm(stomp(), "SEND\ndestination:/queue/orders", "a");

    assertEquals(
        DeliveryMode.PERSISTENT, take(session().createConsumer(ORDERS)).getJMSDeliveryMode());
  }

  @Test
  void nackIsOneFailedDelivery() throws Exception {
    StompConnection stomp = stomp("1.1");
    confirm(stomp, "SUBSCRIBE\ndestination:/queue/orders\nack:client-individual\nid:s", "");
    send(ORDERS, "a", "b");
    String id = stomp.receive(PATIENCE_MS).getHeaders().get("message-id");
    stomp.receive(PATIENCE_MS);

    stomp.sendFrame("NACK\nsubscription:s\nmessage-id:" + id + "\n\n\0");

    assertEquals(List.of("a"), bodies(stomp, 1));
  }

  @Test
  void abortDeliversAgainWhatItAcknowledged() throws Exception {
    StompConnection stomp = subscriber("/queue/orders", "ack:client");
    send(ORDERS, "a");
    stomp.begin("t");
    stomp.ack(stomp.receive(PATIENCE_MS), "t");

    stomp.abort("t");

    assertEquals(List.of("a"), bodies(stomp, 1));
  }

  @Test
  void unknownAckModeIsRefused() throws Exception {
    StompConnection stomp = stomp();

    stomp.sendFrame("SUBSCRIBE\ndestination:/queue/orders\nack:manual\nreceipt:r\n\n\0");

    assertEquals("ERROR", stomp.receive(PATIENCE_MS).getAction());
  }

  @Test
  void selectorDividesIntegersWithoutAFraction() throws Exception {
    Session session = session();
    MessageConsumer consumer = session.createConsumer(ORDERS, "n / 2 = 3");

    send(session, ORDERS, "seven", Map.of("n", 7));
    send(session, ORDERS, "six", Map.of("n", 6));

    assertEquals("seven", textOf(take(consumer)));
  }
}
