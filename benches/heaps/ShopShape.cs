using System.Collections.Generic;

namespace Heaps;

/// <summary>A service's cache, whose references lead all over the heap and form cycles. Each order is about four objects.</summary>
static class ShopShape
{
    const int OrdersPerCustomer = 8;
    const int OrdersPerProduct = 50;
    const int LineLimit = 3;

    sealed class Product
    {
        public string Name;
    }

    sealed class Customer
    {
        public string Name;
        public readonly List<Order> Orders = new();
    }

    sealed class Order
    {
        public Customer Customer;
        public Product[] Lines;
        public string Reference;
        public Link Note;
    }

    public static object Build(int count)
    {
        var random = new SeededRandom();
        var products = new Product[count / OrdersPerProduct];
        for (int index = 0; index < products.Length; index++)
            products[index] = new Product { Name = $"product {index}" };
        var customers = new Customer[count / OrdersPerCustomer];
        for (int index = 0; index < customers.Length; index++)
            customers[index] = new Customer { Name = $"customer {random.Below(customers.Length)}" };

        var orders = new Dictionary<int, Order>();
        for (int index = 0; index < count; index++)
        {
            var order = orders[index] = new Order
            {
                Customer = customers[random.Below(customers.Length)],
                Lines = new Product[1 + random.Below(LineLimit)],
                Reference = $"order {index}",
                Note = random.Chance(50) ? new Link() : null,
            };
            for (int line = 0; line < order.Lines.Length; line++)
                order.Lines[line] = products[random.Below(products.Length)];
            order.Customer.Orders.Add(order);
        }
        return new object[] { orders, customers };
    }
}
