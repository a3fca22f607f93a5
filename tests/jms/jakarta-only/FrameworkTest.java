package penstock;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.Message;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.activemq.ActiveMQComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.JmsAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.activemq.ActiveMQAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;

/** Spring Boot and Camel applications that set only the broker's URL and their login. */
class FrameworkTest extends IdiomTest {
  /** Answers orders, fails on poison, and listens for dead letters. */
  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration({ActiveMQAutoConfiguration.class, JmsAutoConfiguration.class})
  static class Shop {
    final BlockingQueue<String> attempts = new LinkedBlockingQueue<>();
    final BlockingQueue<String> deadLetters = new LinkedBlockingQueue<>();

    @JmsListener(destination = "orders")
    String answer(String order) {
      attempts.add(order);
      if (order.equals("poison")) {
        throw new IllegalArgumentException(order);
      }
      return "done: " + order;
    }

    @JmsListener(destination = "ActiveMQ.DLQ")
    void bury(String order) {
      deadLetters.add(order);
    }
  }

  private ConfigurableApplicationContext boot() {
    return closeLater(new SpringApplicationBuilder(Shop.class)
                          .bannerMode(Banner.Mode.OFF)
                          .registerShutdownHook(false)
                          .properties("spring.activemq.broker-url=" + broker.url(""),
                              "spring.activemq.user=" + Provider.USER,
                              "spring.activemq.password=" + Provider.PASSWORD)
                          .run());
  }

  private CamelContext camel(LambdaRouteBuilder routes) throws Exception {
    CamelContext context = closeLater(new DefaultCamelContext());
    ActiveMQComponent component = new ActiveMQComponent();
    component.setBrokerURL(broker.url(""));
    component.setUsername(Provider.USER);
    component.setPassword(Provider.PASSWORD);
    context.addComponent("jms", component);
    RouteBuilder.addRoutes(context, routes);
    context.start();
    return context;
  }

  @Test
  void springBootAnswersARequestAndBuriesPoison() throws Exception {
    ConfigurableApplicationContext application = boot();
    JmsTemplate template = application.getBean(JmsTemplate.class);
    Shop shop = application.getBean(Shop.class);

    Message answer = template.sendAndReceive("orders", session -> session.createTextMessage("tea"));
    template.convertAndSend("orders", "poison");

    assertEquals("done: tea", textOf(answer));
    assertEquals("poison", take(shop.deadLetters));
    assertEquals(1 + 7, shop.attempts.size());
  }

  @Test
  void camelDelaysAMessageOnceOverThreeHops() throws Exception {
    BlockingQueue<Object> delays = new LinkedBlockingQueue<>();
    CamelContext context = camel(routes -> {
      for (int hop = 0; hop < 3; hop++) {
        routes.from("jms:hop" + hop)
            .process(
                exchange -> delays.add(exchange.getIn().getHeader("AMQ_SCHEDULED_DELAY", "none")))
            .to("jms:hop" + (hop + 1));
      }
    });

    context.createProducerTemplate().sendBodyAndHeader(
        "jms:hop0", "a", "AMQ_SCHEDULED_DELAY", 500L);

    assertEquals("a", textOf(take(session().createConsumer(queue("hop3")))));
    assertEquals(List.of("none", "none", "none"), List.copyOf(delays));
  }

  @Test
  void camelGetsRepliesOnTemporaryAndSharedQueues() throws Exception {
    CamelContext context =
        camel(routes -> routes.from("jms:orders").transform().simple("done: ${body}"));
    ProducerTemplate template = context.createProducerTemplate();

    assertEquals("done: a", template.requestBody("jms:orders", "a"));
    assertEquals("done: b", template.requestBody("jms:orders?replyTo=replies", "b"));
  }
}
