import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** Runs each argument as a SQL statement in a local Flink, with one task for each operator. */
public class FlinkSql {
  public static void main(String[] statements) throws Exception {
    TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
    tables.getConfig().set("parallelism.default", "1");
    tables.getConfig().set("rest.bind-address", "127.0.0.1");
    for (String statement : statements) tables.executeSql(statement).await();
  }
}
