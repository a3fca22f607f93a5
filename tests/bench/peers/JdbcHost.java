package penstock.bench;

import com.zaxxer.hikari.HikariDataSource;
import org.apache.activemq.store.PersistenceAdapter;
import org.apache.activemq.store.jdbc.JDBCPersistenceAdapter;

/**
 * ActiveMQ 6 on the database in the property `url`. Arguments: DIRECTORY STOMP_PORT OPENWIRE_PORT.
 */
final class JdbcHost extends ActiveMqHost {
  public static void main(String[] arguments) throws Exception {
    JdbcHost host = new JdbcHost();
    host.start(arguments[0], arguments[1], arguments[2], null);
    host.serve();
  }

  @Override
  PersistenceAdapter store(String directory) throws Exception {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(System.getProperty("url"));
    pool.setMaximumPoolSize(40);
    JDBCPersistenceAdapter store = new JDBCPersistenceAdapter();
    store.setDataSource(pool);
    store.setUseLock(false);
    return store;
  }
}
