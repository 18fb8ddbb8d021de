#define BOOST_TEST_MODULE gmrf
#include <boost/test/unit_test.hpp>
