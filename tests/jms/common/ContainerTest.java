package penstock;

import static javax.transaction.xa.XAResource.TMNOFLAGS;
import static javax.transaction.xa.XAResource.TMSUCCESS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.Queue;
import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.endpoint.MessageEndpoint;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import jakarta.resource.spi.work.Work;
import jakarta.resource.spi.work.WorkManager;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.ra.ActiveMQActivationSpec;
import org.apache.activemq.ra.ActiveMQResourceAdapter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

/** Spring, and the ConnectionConsumer path by which a message-driven bean is fed. */
class ContainerTest extends JmsTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void jmsTemplateSendsBrowsesAndReceives(boolean caching) {
    ConnectionFactory factory = factory(broker.url(""));
    if (caching) {
      CachingConnectionFactory cache = new CachingConnectionFactory(factory);
      closeLater(cache::destroy);
      factory = cache;
    }
    JmsTemplate template = new JmsTemplate(factory);
    template.setReceiveTimeout(PATIENCE_MS);

    template.convertAndSend("orders", "a");
    template.convertAndSend("orders", Map.of("order", 7));

    Integer count = template.browse("orders",
        (session, browser) -> Collections.list((Enumeration<?>) browser.getEnumeration()).size());
    assertEquals(2, count);
    assertEquals("a", template.receiveAndConvert("orders"));
    assertEquals(Map.of("order", 7), template.receiveAndConvert("orders"));
  }

  private DefaultMessageListenerContainer container(
      SessionAwareMessageListener<Message> listener, int cacheLevel) {
    DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
    container.setConnectionFactory(factory(broker.url(AT_ONCE)));
    container.setDestination(ORDERS);
    container.setMessageListener(listener);
    container.setErrorHandler(expected -> {});
    container.setSessionTransacted(true);
    container.setConcurrentConsumers(3);
    container.setCacheLevel(cacheLevel);
    container.setRecoveryInterval(50);
    container.setReceiveTimeout(200);
    container.afterPropertiesSet();
    container.start();
    closeLater(container::shutdown);
    return container;
  }

  @ParameterizedTest
  @ValueSource(ints = {DefaultMessageListenerContainer.CACHE_NONE,
                   DefaultMessageListenerContainer.CACHE_CONSUMER})
  void
  listenerContainerRetriesAFailureAndDoesEachOnce(int cacheLevel) throws Exception {
    Set<String> failed = ConcurrentHashMap.newKeySet();
    DefaultMessageListenerContainer container = container((message, session) -> {
      send(session, queue("done"), textOf(message));
      if (textOf(message).endsWith("7") && failed.add(textOf(message))) {
        throw new IllegalArgumentException("not this time");
      }
    }, cacheLevel);

    send(ORDERS, numbers(30));

    MessageConsumer done = session().createConsumer(queue("done"));
    assertEquals(Set.of(numbers(30)), Set.copyOf(take(done, 30)));
    container.shutdown();
    assertEquals(Set.of("7", "17", "27"), failed);
    assertEquals(List.of(), rest(done, queue("done")));
    assertEquals(List.of(), drain(ORDERS));
  }

  @Test
  void listenerContainerAnswersRequestsAgainAfterACrash() throws Exception {
    container((message, session)
                  -> send(session, message.getJMSReplyTo(), "re: " + textOf(message)),
        DefaultMessageListenerContainer.CACHE_CONSUMER);
    JmsTemplate template = new JmsTemplate(factory(broker.url("")));
    template.setReceiveTimeout(PATIENCE_MS);

    assertEquals("re: a",
        textOf(template.sendAndReceive(ORDERS, session -> session.createTextMessage("a"))));
    broker.crash();

    assertEquals("re: b",
        textOf(template.sendAndReceive(ORDERS, session -> session.createTextMessage("b"))));
  }

  private static <T> T fake(Class<T> type, InvocationHandler handler, Class<?>... more) {
    Class<?>[] types = Stream.concat(Stream.of(type), Stream.of(more)).toArray(Class<?>[] ::new);
    InvocationHandler withIdentity = (proxy, method, arguments)
        -> method.getDeclaringClass() != Object.class ? handler.invoke(proxy, method, arguments)
        : method.getName().equals("equals")           ? proxy == arguments[0]
                                                      : method.invoke(handler);
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), types, withIdentity));
  }

  /** Plays the application server: it wraps each delivery in a branch, and fails each 7 once. */
  private static final class Bean implements InvocationHandler {
    private static final AtomicInteger BRANCHES = new AtomicInteger();

    final XAResource resource;
    final Set<String> failed;
    final BlockingQueue<String> done;
    Xid xid;
    String text;

    Bean(XAResource resource, Set<String> failed, BlockingQueue<String> done) {
      this.resource = resource;
      this.failed = failed;
      this.done = done;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Exception {
      if (method.getName().equals("beforeDelivery")) {
        xid = XaTest.xid("delivery " + BRANCHES.incrementAndGet());
        resource.start(xid, TMNOFLAGS);
      } else if (method.getName().equals("onMessage")) {
        text = textOf((Message) arguments[0]);
      } else if (method.getName().equals("afterDelivery")) {
        resource.end(xid, TMSUCCESS);
        if (text.endsWith("7") && failed.add(text)) {
          resource.rollback(xid);
        } else {
          resource.prepare(xid);
          resource.commit(xid, false);
          done.add(text);
        }
      }
      return null;
    }
  }

  @Test
  void messageDrivenBeanGetsEachMessageOnceUnderXa() throws Exception {
    Set<String> failed = ConcurrentHashMap.newKeySet();
    BlockingQueue<String> done = new LinkedBlockingQueue<>();
    WorkManager threads = fake(WorkManager.class, (proxy, method, arguments) -> {
      inBackground(Executors.callable((Work) arguments[0]));
      return null;
    });
    MessageEndpointFactory beans = fake(MessageEndpointFactory.class,
        (proxy, method, arguments)
            -> method.getName().equals("isDeliveryTransacted")
            ? true
            : fake(MessageEndpoint.class, new Bean((XAResource) arguments[0], failed, done),
                MessageListener.class));
    ActiveMQResourceAdapter adapter = new ActiveMQResourceAdapter();
    adapter.setServerUrl(broker.url(""));
    adapter.setUserName(Provider.USER);
    adapter.setPassword(Provider.PASSWORD);
    ActiveMQActivationSpec activation = new ActiveMQActivationSpec();
    activation.setResourceAdapter(adapter);
    activation.setDestinationType(Queue.class.getName());
    activation.setDestination("orders");
    activation.setMaxSessions("4");
    activation.setInitialRedeliveryDelay(10);

    adapter.start(fake(BootstrapContext.class,
        (proxy, method, arguments) -> method.getName().equals("getWorkManager") ? threads : null));
    closeLater(adapter::stop);
    adapter.endpointActivation(beans, activation);
    send(ORDERS, numbers(200));

    Set<String> got = new HashSet<>();
    while (got.size() < 200) {
      assertTrue(got.add(take(done)));
    }
    adapter.endpointDeactivation(beans, activation);
    assertEquals(20, failed.size());
    assertEquals(List.of(), drain(ORDERS));
  }
}
